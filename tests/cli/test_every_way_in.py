"""One till export and the same random queries, by flags, in Python and over HTTP."""

import json
import random
from decimal import Decimal
from pathlib import Path

import streamminer
from tests import oracle
from tests.web.running import Running

PRICES = {"001": 24, "002": 19, "010": 11, "=bun": 8, "jam": 1204, "voucher": -5}
JSON = ("--format", "json")


def random_query(rng):
    options = {
        "min_utility": rng.choice(["50", "0.01%", "30%", "1000.5"]),
        "top": rng.randint(1, 9),
        "algorithm": "up-growth",
        "min_length": 2,
        "max_length": 3,
        "min_support": rng.randint(2, 6),
        "min_bond": rng.choice([0.125, 0.25]),
        "with_items": [rng.choice(["001", "voucher"])],
        "without_items": [rng.choice(["jam", "002"])],
    }
    query = {name: value for name, value in options.items() if rng.random() < 0.4}
    return query | {"kind": rng.choice(["closed", "all"] + ["maximal"] * ("min_utility" in query))}


def flags_of(query):
    for name, value in query.items():
        yield f"--{name.removesuffix('_items').replace('_', '-')}"
        yield value[0] if isinstance(value, list) else value


def itemsets_of(document):
    return [
        (tuple(one["items"]), one["utility"], one["support"], tuple(one["item_utilities"]))
        for one in document["itemsets"]
    ]


def test_each_gives_the_oracles_answer(cli, tmp_path):
    rng = random.Random(4)
    sales = [
        {item: rng.randint(1, 3) for item in rng.sample(list(PRICES), rng.randint(1, 4))}
        for _ in range(60)
    ]
    rows = [{item: count * PRICES[item] for item, count in sale.items()} for sale in sales]
    lines = [
        f"{receipt};{item};{count};{PRICES[item]},00 €\r\n"
        for receipt, sale in enumerate(sales)
        for item, count in sale.items()
    ]
    export = "Sales report\r\n\r\nReceipt No;SKU;Qty;Unit Price\r\n" + "".join(lines)
    Path("till.csv").write_bytes(export.encode("utf-8-sig"))

    with Running(tmp_path, window=len(rows)) as running:
        running.send(*({"items": [{"item": i, "utility": row[i]} for i in row]} for row in rows))
        for query in (random_query(rng) for _ in range(25)):
            flags = [*flags_of(query), *JSON]
            posted = json.loads(running.http.post("/query", json=query).text, parse_float=Decimal)
            answers = [
                itemsets_of(cli("mine", "till.csv", *flags).document()),
                itemsets_of(cli("query", "--url", running.url, *flags).document()),
                itemsets_of(posted),
                [itemset[:4] for itemset in streamminer.mine("till.csv", **query)],
            ]
            query.pop("algorithm", None)
            assert answers == [oracle.mine(rows, **query)] * len(answers), query
