"""A small chain of grocery stores."""

import numpy as np

from streamminer.simulator.scenario import Bundle, Columns, Scenario, long_tail

# Prices in cents, best-sellers first.
# fmt: off
_PRODUCTS = {
    "whole milk": 135, "bananas": 119, "sourdough loaf": 340, "free-range eggs": 315,
    "butter": 265, "apples": 229, "tomatoes": 199, "cheddar": 399, "potatoes": 175,
    "Greek yogurt": 189, "onions": 109, "orange juice": 279, "chicken breast": 575, "carrots": 79,
    "sparkling water": 69, "crisps": 159, "cucumber": 85, "dark chocolate": 219, "spaghetti": 129,
    "cola": 185, "ham": 289, "lettuce": 99, "flat white": 340, "strawberries": 349,
    "croissant": 160, "basmati rice": 249, "minced beef": 495, "mushrooms": 169, "avocado": 125,
    "oat milk": 199, "lemons": 115, "bell peppers": 189, "porridge oats": 145, "bacon": 329,
    "black tea": 239, "frozen peas": 139, "kitchen roll": 275, "broccoli": 105, "hummus": 175,
    "passata": 119, "garlic": 55, "blueberries": 299, "tinned tuna": 179, "mozzarella": 149,
    "grapes": 259, "bagels": 195, "sausages": 379, "spinach": 165, "peanut butter": 285,
    "tortilla wraps": 155, "cream cheese": 179, "ground coffee": 549, "vanilla ice cream": 389,
    "honey": 425, "salsa": 189, "granola": 365, "chickpeas": 89, "washing-up liquid": 169,
    "parmesan": 449, "tortilla chips": 175, "pesto": 245, "olives": 235, "strawberry jam": 225,
    "frozen pizza": 395, "toothpaste": 249, "plain flour": 115, "sugar": 125, "almonds": 345,
    "coconut milk": 159, "curry paste": 229, "naan": 149, "crackers": 185, "ketchup": 215,
    "olive oil": 795, "red wine": 899, "smoked salmon": 599, "brie": 375, "shampoo": 349,
    "lager six-pack": 749, "nappies": 899, "baby wipes": 199, "cat food": 465, "tulips": 599,
    "laundry powder": 725, "prosecco": 949, "birthday candles": 129, "burger buns": 169,
    "beef burgers": 549, "barbecue sauce": 259, "charcoal": 699,
}
_BRANDS = (
    "Ashby's", "Bramble Farm", "Copper Kettle", "Daybreak", "Elm Row", "Fieldgate", "Good Larder",
    "Harbour Lane", "Ivy & Oak", "Juniper Hill", "Kestrel", "Long Meadow", "Millstone", "Northfold",
    "Old Orchard", "Penny Wise", "Quayside", "Redbarn", "Saltmarsh", "Three Acres",
)
_TOWNS = ("Riverside", "Old Town", "Hillcrest", "Station Road", "Westgate", "Harbour")
# fmt: on

_BUNDLES = (
    Bundle(("flat white", "croissant"), 0.07),
    Bundle(("spaghetti", "minced beef", "passata", "parmesan"), 0.03),
    Bundle(("red wine", "brie", "crackers"), 0.025),
    Bundle(("bagels", "cream cheese", "smoked salmon"), 0.025),
    Bundle(("chicken breast", "curry paste", "coconut milk", "naan"), 0.02),
    Bundle(("nappies", "baby wipes"), 0.02),
    Bundle(("tortilla chips", "salsa", "avocado"), 0.03),
    Bundle(("prosecco", "strawberries"), 0.015),
)
_PROMOTION = Bundle(("beef burgers", "burger buns", "barbecue sauce", "charcoal"), 0.07)


def shop(items: int = 0, stores: int = 3, mean_lines: float = 4) -> Scenario:
    """The basic range of products, with branded variants added until there are `items`."""
    variants, kinds = np.divmod(np.arange(max(items, len(_PRODUCTS))), len(_PRODUCTS))
    products = list(_PRODUCTS)
    base_cents = np.array(list(_PRODUCTS.values()))[kinds]
    markups = np.random.default_rng(0).uniform(0.7, 1.8, len(kinds))
    variant_cents = (base_cents * markups).astype(np.int64) // 10 * 10 + 9
    return Scenario(
        names=list(map(_variant_name, (products[kind] for kind in kinds), variants.tolist())),
        cents=np.where(variants == 0, base_cents, variant_cents),
        popularity=long_tail(len(kinds)),
        bundles=_BUNDLES,
        promotion=_PROMOTION,
        keys=[_store_name(store) for store in range(stores)],
        mean_lines=mean_lines,
        repeat_chance=0.15,
        columns=Columns("receipt", "store", "item"),
    )


def _variant_name(product: str, variant: int) -> str:
    if not variant:
        return product
    edition, brand = divmod(variant - 1, len(_BRANDS))
    return f"{_BRANDS[brand]} {product}" + (f" no. {edition + 1}" if edition else "")


def _store_name(store: int) -> str:
    branch, town = divmod(store, len(_TOWNS))
    return _TOWNS[town] + (f" {branch + 1}" if branch else "")
