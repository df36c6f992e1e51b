"""The scripts in examples/ find what the simulator planted."""

import runpy
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"
PROMOTION = "barbecue sauce + beef burgers + burger buns + charcoal"


def lines_of(name, capsys):
    runpy.run_path(str(EXAMPLES / name))
    return capsys.readouterr().out.splitlines()


def test_point_of_sale(capsys):
    _, *bundles, offer = lines_of("point_of_sale.py", capsys)
    found = [line.partition(": ")[2] for line in bundles]
    assert {PROMOTION, "brie + crackers + red wine"} <= set(found)
    assert "offer red wine" in offer


def test_clickstream(capsys):
    first, *_, last = lines_of("clickstream.py", capsys)
    assert "/camping/two-person-tent" in first
    assert "/ski/gloves /ski/goggles /ski/jacket /winter-sale" in last


def test_on_demand(capsys):
    now, store, morning = lines_of("on_demand.py", capsys)
    assert PROMOTION in now
    assert store.startswith("Riverside") and store.split()[-1] != now.split()[-1]
    assert "charcoal" not in morning
