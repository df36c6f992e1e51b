"""Every way in gives quantity times price, rounded once, half to even."""

import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tests.input.reading import baskets, read


def _pairs(decimals):
    """Rich in exact halves, near halves, and values beyond the precision of floats."""
    choose = random.Random(decimals)
    pairs = []
    for _ in range(1500):
        quantity = choose.choice(["1", "3", "-7", "0.5", "2.5", "0.345", "0"])
        places = choose.choice([decimals, decimals + 1, decimals + 1, decimals + 9])
        digits = choose.randrange(10, 10 ** choose.choice([3, 9, 17])) * 10 ** (places - decimals)
        tail = 10 ** (places - decimals) // 2 + choose.choice([0, 0, 1, -1])
        pairs.append((quantity, f"{Decimal(f'{digits + tail}e-{places}'):f}"))
    return pairs


def _units(pairs, decimals):
    return [round(Fraction(count) * Fraction(price) * 10**decimals) for count, price in pairs]


@pytest.mark.parametrize("decimals", [0, 2, 6])
@pytest.mark.parametrize("way", ["csv", "commas", "json", "decimals", "floats", "spmf"])
def test_products_are_exact(save, way, decimals):
    pairs = _pairs(decimals)
    if way == "floats":
        pairs = [(count, repr(float(price))) for count, price in pairs]
        counts, prices = np.array(pairs, float).T
        source = pl.DataFrame({"receipt": 1, "item": "a", "quantity": counts, "price": prices})
    elif way == "decimals":
        source = [
            {"items": [{"item": "a", "quantity": Decimal(q), "price": Decimal(p)}]}
            for q, p in pairs
        ]
    elif way == "json":
        lines = (f'{{"items":[{{"item":"a","quantity":{q},"price":{p}}}]}}\n' for q, p in pairs)
        source = save("".join(lines), "a.jsonl")
    elif way == "spmf":
        pairs = [("1", price) for _, price in pairs]
        source = save("".join(f"a:0:{price}\n" for _, price in pairs), "a.txt")
    else:
        text = "receipt;item;qty;price\n" + "".join(f"1;a;{q};{p}\n" for q, p in pairs)
        source = save(text.replace(";", ",") if way == "csv" else text.replace(".", ","))
    assert read(source, decimals=decimals).utilities.tolist() == _units(pairs, decimals)


def test_32_bit_floats_mean_what_they_print():
    frame = pd.DataFrame({"order": [1], "item": ["a"], "price": np.float32([1234.56])})
    assert baskets(read(frame)) == [{"a": "1234.56"}]
