import csv
import io
import json
import math
import random
import sys
from decimal import Decimal

import numpy as np
import pytest

from streamminer.formats.writing.answers import decode_answer, encode_answer, write_answer
from streamminer.mining.explain import explain
from streamminer.mining.live import LiveWindow
from streamminer.mining.suggest import suggest
from streamminer.model.errors import InputError
from streamminer.model.text import tidy
from streamminer.model.times import HOUR
from tests.answers.samples import AWKWARD_NAMES, batch_of, random_baskets, summed


def window_of(baskets, decimals=0):
    """The window has lost a first row, so that its numbers and the baskets' places differ."""
    window = LiveWindow(decimals, keep_tree=False)
    rows = range(-1, len(baskets))
    times, ids = [row * HOUR for row in rows], [f"r{row}" for row in rows]
    window.add(batch_of([[("a", 5), ("gone", 1)], *baskets], times, ids))
    window.remove(np.array([0]))
    return window


def written(answer, format):
    file = io.BytesIO()
    write_answer(answer, format, file)
    return file.getvalue().decode()


@pytest.fixture
def shop(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    baskets = [{"tea": 300, "=cake": 450}, {"tea": 600, "=cake": 450, "jam": 1}, {"tea": 300}]
    return window_of([list(basket.items()) for basket in [*baskets, {"beer": 500, "nuts": 9}]], 2)


def test_explain_equals_brute_force():
    for seed in range(60):
        rng = random.Random(seed)
        baskets = random_baskets(rng, rng.randrange(40), "abcde")
        items = sorted(rng.sample("abcdef", rng.randint(1, 3)))
        answer = explain(window_of(baskets), items[::-1] + items[:1], largest=3)
        rows = list(map(summed, baskets))
        held = {n: [row[i] for i in items] for n, row in enumerate(rows) if set(items) <= set(row)}
        units = [sum(row[place] for row in held.values()) for place in range(len(items))]
        supports = [sum(item in row for row in rows) for item in items]
        assert (answer.items, answer.support) == (tuple(items), len(held))
        assert (answer.utility, list(answer.item_utilities)) == (sum(units), units)
        assert list(answer.item_supports) == supports
        assert answer.shares == pytest.approx([u / sum(units) for u in units if sum(units) > 0])
        bond = lift = 0
        if held:
            bond = len(held) / sum(bool(set(items) & set(row)) for row in rows)
            lift = len(held) / len(rows) / math.prod(support / len(rows) for support in supports)
        assert (answer.bond, answer.lift) == pytest.approx((bond, lift))
        largest = sorted(held, key=lambda n: -sum(held[n]))[:3]
        assert [(t.id, t.time.timestamp(), t.utility) for t in answer.largest] == [
            (f"r{n}", n * 3600, sum(held[n])) for n in largest
        ]
        assert sum(point.utility for point in answer.trend) == sum(units)


def test_the_trend_follows_the_history_that_is_given(shop):
    history = [batch_of([[("tea", 100)], [("jam", 1)]]), batch_of([[("tea", 250)]])]
    assert [p.utility for p in explain(shop, "tea", history).trend] == [1, 0, Decimal("2.5")]


def test_suggest_equals_brute_force():
    reached = set()
    for seed in range(150):
        rng = random.Random(seed)
        names = "abcdefghijklmnopqrstuvwx"[: rng.choice([6, 24])]
        baskets = random_baskets(rng, rng.randrange(50), names)
        basket = set(rng.sample(names + "?", rng.randint(1, 5)))
        by, least = rng.choice(["utility", "confidence"]), rng.choice([1, 1, 2])
        answer = suggest(window_of(baskets), basket, top=4, by=by, min_support=least)
        rows = list(map(summed, baskets))
        matched = max((len(basket & set(row)) for row in rows), default=0)
        similar = [row for row in rows if len(basket & set(row)) == matched]
        reached.add("whole" if matched == len(basket) else "part" if matched else "none")
        offers = []
        for item in set(names) - basket:
            added = [row[item] for row in similar if item in row]
            if sum(added) > 0 and len(added) >= least:
                expected, confidence = sum(added) / len(similar), len(added) / len(similar)
                lift = confidence * len(rows) / sum(item in row for row in rows)
                rank = (-expected, -confidence) if by == "utility" else (-confidence, -expected)
                offers.append((rank, item, [expected, confidence, expected / confidence, lift]))
        assert (answer.matched, answer.support) == (matched, len(similar))
        assert set(answer.unknown) == basket.difference(*rows)
        for got, (_, item, figures) in zip(answer.suggestions, sorted(offers)[:4], strict=True):
            stated = [got.expected_utility, got.confidence, got.mean_utility, got.lift]
            assert (got.item, list(map(float, stated))) == (item, pytest.approx(figures, abs=1e-6))
    assert reached == {"whole", "part", "none"}


@pytest.mark.parametrize("encoding", ["json", "msgpack"])
def test_answers_are_read_back(shop, encoding):
    labels = {"tea": "Green tea", "other": "x"}
    for answer in (
        explain(shop, ["tea", "jam"], labels=labels),
        suggest(shop, "tea", labels=labels),
    ):
        assert answer.labels == {"tea": "Green tea"}
        assert decode_answer(encode_answer(answer, encoding), type(answer)) == answer


def test_written_explanations(shop):
    answer = explain(shop, ["tea", "=cake"])
    assert json.loads(written(answer, "json"))["largest"][0] == {
        "id": "r1",
        "time": "1970-01-01T01:00:00Z",
        "utility": 10.5,
    }
    text = " ".join(written(answer, "table").split())
    for part in ("Utility 18 in 2 of 4", "Bond 0.67, lift 1.33", "9 50% 3 tea", "01:00:00 r1"):
        assert part in text
    assert "1970-01-01T01:00:00Z,1970-01-01T01:05:00Z,1,1,1,10.5\n" in written(answer, "csv")
    assert "Not in the window: tee" in written(explain(shop, ["tee"]), "table")


def test_written_suggestions(shop):
    answer = suggest(shop, ["tea"])
    first = next(csv.DictReader(io.StringIO(written(answer, "csv"))))
    assert (first["item"], first["expected_utility"]) == ('["=cake"]', "3")
    assert "3.0000 67% 4.500 2 1.33 =cake" in " ".join(written(answer, "table").split())
    assert "No transaction has the whole" in written(suggest(shop, ["tea", "beer"]), "table")
    assert "Nothing to suggest" in written(suggest(shop, ["beer", "nuts"]), "table")


def test_tables_stay_narrow_and_inert(shop):
    names = [*map(tidy, AWKWARD_NAMES)] + [f"item {number}" for number in range(600)]
    window = window_of([[(name, 1) for name in names], *[[("a", 1)]] * 20])
    for answer in (explain(window, names), suggest(window, ["a"], top=40)):
        lines = written(answer, "table").splitlines()
        assert len(lines) < 80
        assert all(line.isprintable() and len(line) <= 80 for line in lines)
    assert json.loads(encode_answer(explain(window, names)))["lift"] == sys.float_info.max


def test_wrong_calls(shop):
    with pytest.raises(InputError, match="at least one item"):
        explain(shop, [])
    with pytest.raises(InputError, match="--top"):
        suggest(shop, ["tea"], top=0)
    with pytest.raises(InputError, match="no spmf form"):
        written(explain(shop, ["tea"]), "spmf")
