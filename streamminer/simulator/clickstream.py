"""Visits to an outdoor web shop. A page's price is what one view of it earns."""

import numpy as np

from streamminer.simulator.scenario import Bundle, Columns, Scenario, long_tail

# Cents a view, most visited first.
# fmt: off
_PAGES = {
    "/": 1, "/search": 2, "/new-in": 4, "/jackets": 6, "/footwear": 6, "/camping": 5, "/sale": 3,
    "/cart": 20, "/running": 5, "/account": 1, "/size-guide": 3, "/delivery": 2, "/returns": 1,
    "/jackets/storm-shell": 48, "/footwear/ridge-boot": 55, "/packs/day-22": 24,
    "/running/tempo-shoe": 42, "/jackets/down-parka": 70, "/socks/merino": 8, "/blog": 2,
    "/camping/two-person-tent": 85, "/camping/sleeping-bag": 46, "/camping/stove": 22,
    "/checkout": 90, "/running/gps-watch": 75, "/packs/trek-55": 52, "/trousers/rain": 26,
    "/camping/head-torch": 14, "/bottles/steel": 9, "/gift-cards": 18, "/stores": 2,
    "/blog/first-marathon": 4, "/blog/wild-camping": 4, "/fleeces/half-zip": 21,
    "/climbing/harness": 30, "/climbing/rope": 50, "/climbing/shoes": 38, "/help": 1,
    "/winter-sale": 12, "/ski/jacket": 80, "/ski/goggles": 34, "/ski/gloves": 19,
}
# fmt: on
_BUNDLES = (
    Bundle(("/blog/wild-camping", "/camping/two-person-tent", "/camping/sleeping-bag"), 0.035),
    Bundle(("/blog/first-marathon", "/running/tempo-shoe", "/running/gps-watch"), 0.03),
    Bundle(("/footwear/ridge-boot", "/socks/merino", "/size-guide"), 0.05),
    Bundle(("/jackets/storm-shell", "/trousers/rain"), 0.04),
    Bundle(("/climbing/harness", "/climbing/rope", "/climbing/shoes"), 0.02),
    Bundle(("/cart", "/checkout"), 0.05),
)
_PROMOTION = Bundle(("/winter-sale", "/ski/jacket", "/ski/goggles", "/ski/gloves"), 0.08)


def clickstream() -> Scenario:
    return Scenario(
        names=list(_PAGES),
        cents=np.array(list(_PAGES.values())),
        popularity=long_tail(len(_PAGES)) ** 2,
        bundles=_BUNDLES,
        promotion=_PROMOTION,
        keys=("web", "app"),
        mean_lines=4,
        repeat_chance=0.2,
        columns=Columns("visitor", "site", "page"),
    )
