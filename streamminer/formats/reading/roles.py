"""The usual names of columns and fields, by the part that they play."""

import functools
import re
import unicodedata
from collections.abc import Sequence


def _names(words: str, suffixes: str = "") -> frozenset[str]:
    return frozenset(word + end for word in words.split() for end in ("", *suffixes.split()))


_NUMBERED = "id no nr num number code ref key"

# For each role, the names to look for; a later set is tried only if an earlier one finds nothing.
USUAL: dict[str, tuple[frozenset[str], ...]] = {
    "transaction": (
        _names(
            "transaction trans txn tx receipt invoice ticket order basket cart bill check session "
            "visit beleg bon rechnung facture commande factura pedido",
            _NUMBERED + " nummer",
        )
        | _names("tid saleid salesid salesorder"),
        _names("id"),
        _names("visitor", _NUMBERED),
    ),
    "item": (
        _names(
            "item product article artikel produit produkt producto articulo", _NUMBERED + " nummer"
        )
        | _names("sku", _NUMBERED)
        | _names("stockcode upc ean gtin plu asin barcode lineitemsku"),
        _names("itemname productname articlename lineitemname producttitle items products"),
        _names("itemdescription productdescription description name"),
    ),
    "code": (_names("item sku code id itemid itemcode productid productcode stockcode"),),
    "label": (
        _names("name displayname label title itemname productname articlename lineitemname"),
        _names("description itemdescription productdescription producttitle"),
    ),
    "quantity": (
        _names("quantity qty qnty units menge anzahl quantite qte cantidad", "sold ordered")
        | _names("lineitemquantity orderqty orderquantity itemquantity itemqty salesquantity"),
        _names("count pcs pieces"),
    ),
    "price": (
        _names("price", "each perunit peritem")
        | _names("unitprice itemprice productprice saleprice sellingprice lineitemprice")
        | _names("preis einzelpreis stuckpreis prix prixunitaire precio preciounitario")
        | _names("unitprofit profitperunit unitmargin"),
    ),
    "utility": (_names("utility"),),
    "total": (
        _names("total linetotal amount lineamount totalamount totalprice subtotal extendedprice")
        | _names("revenue sales salesvalue salesamount netsales grosssales netamount linevalue")
        | _names("value profit margin itemtotal betrag umsatz gesamt summe montant importe")
        | _names("lineprice gesamtpreis gesamtbetrag prixtotal preciototal grossamount"),
    ),
    "time": (_names("datetime timestamp ts dateandtime eventtime createdat soldat occurredat"),),
    "date": (
        _names("date datum fecha")
        | {
            f"{word}date"
            for word in (
                "transaction",
                "invoice",
                "order",
                "receipt",
                "sale",
                "sales",
                "purchase",
                "bill",
            )
        },
    ),
    "clock": (
        _names("time timeofday uhrzeit zeit heure hora")
        | {
            f"{word}time"
            for word in ("transaction", "invoice", "order", "receipt", "sale", "purchase")
        },
    ),
    "key": (_names("key"),),
    "place": (_names("store shop branch outlet till register", _NUMBERED),),
    "profit": (_names("profit unitprofit profitperunit margin unitmargin utility"),),
}
_ALL_USUAL = frozenset(name for tiers in USUAL.values() for names in tiers for name in names)
# Failing those, a word that gives the role away, as in "Net price" or "Qty shipped".
_TELLING_WORD = {
    "item": ("page", "url", "path"),
    "quantity": ("quantity", "qty"),
    "price": ("price",),
    "profit": ("profit",),
}
_NOT_PER_UNIT = frozenset(("total", "extended", "ext", "sum", "line", "amount"))
_NOT_OF_THE_SALE = _names("stock hand available remaining refunded returned cost")
_LINE_PRICE = re.compile(r"price\W*[(\[][^)\]]*\b(total|sum|line|extended)\b")
_UNIT = re.compile(r"[(\[].*?[)\]]|[ _](eur|usd|gbp|chf)\s*$")
_WORD = re.compile(r"[^\W_]+")


def _words(name: str) -> list[str]:
    """Without a unit such as (€); but in "Price (total)", the brackets hold the meaning."""
    name = name.casefold()
    plain = unicodedata.normalize(
        "NFKD", name if _LINE_PRICE.search(name) else _UNIT.sub(" ", name)
    )
    return _WORD.findall("".join(letter for letter in plain if not unicodedata.combining(letter)))


@functools.lru_cache(maxsize=4096)
def simplified(name: str) -> str:
    """`Unit Price (€)`, `unit_price` and `UnitPrice` are all `unitprice`."""
    return "".join(_words(name[:200]))


def is_usual(name: str) -> bool:
    return simplified(name) in _ALL_USUAL


def candidates(role: str, names: Sequence[str], taken: Sequence[int] = ()) -> list[int]:
    """The places of the names that best fit the role. More than one is for the user to settle."""
    free = [(place, name) for place, name in enumerate(names) if place not in taken]
    for usual in USUAL[role]:
        if found := [place for place, name in free if simplified(name) in usual]:
            return found
    return [place for place, name in free if not is_usual(name) and _tells(role, name)]


def _tells(role: str, name: str) -> bool:
    words = set(_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200])))
    if not words.isdisjoint(_NOT_OF_THE_SALE):
        return False
    if "price" in words and not words.isdisjoint(_NOT_PER_UNIT):
        return role == "total"
    return not words.isdisjoint(_TELLING_WORD.get(role, ()))


def named(wanted: str, names: Sequence[str]) -> list[int]:
    """The places of the names that a user means, allowing for letter case and spacing."""
    exact = [place for place, name in enumerate(names) if name == wanted]
    folded = [n for n, name in enumerate(names) if name.casefold() == wanted.strip().casefold()]
    plain = simplified(wanted)
    return (
        exact
        or folded
        or [n for n, name in enumerate(names) if plain and simplified(name) == plain]
    )
