import json
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

from streamminer.simulator.__main__ import main
from streamminer.simulator.clickstream import clickstream
from streamminer.simulator.shop import shop
from streamminer.simulator.simulation import Simulation


def share_holding(bundle, baskets):
    sold = [{line["item"] for line in basket["items"]} for basket in baskets.to_transactions()]
    return sum(items.issuperset(bundle.items) for items in sold) / len(sold)


def test_a_basket_depends_only_on_the_seed_and_its_place():
    whole = Simulation(seed=7).baskets(9000).to_transactions()
    assert Simulation(seed=7).baskets(300, start=4000).to_transactions() == whole[4000:4300]
    pieces = Simulation(seed=7).stream(9000)
    assert [basket for piece in pieces for basket in piece.to_transactions()] == whole
    assert Simulation(seed=8).baskets(50).to_transactions() != whole[:50]
    assert Simulation().baskets(0, start=4096).to_transactions() == []


@pytest.mark.parametrize("scenario", [shop(), clickstream()], ids=["shop", "clickstream"])
def test_bundles_are_always_planted_and_the_promotion_only_from_its_start(scenario):
    simulation = Simulation(scenario, promotion_at=5000, promotion_ramp=1000)
    before, after = simulation.baskets(5000), simulation.baskets(5000, start=6000)
    for bundle in scenario.bundles:
        assert share_holding(bundle, before) == pytest.approx(bundle.share, rel=0.35)
    assert share_holding(scenario.promotion, before) == 0
    promoted = share_holding(scenario.promotion, after)
    assert promoted == pytest.approx(scenario.promotion.share, rel=0.2)


def test_every_shape_holds_the_same_lines():
    baskets = Simulation().baskets(200)
    events, frame, batch = baskets.to_events(), baskets.to_frame(), baskets.to_batch(decimals=2)
    assert frame.to_dicts() == [
        event
        | {"receipt": int(event["receipt"]), "time": datetime.fromisoformat(event["time"][:-1])}
        for event in events
    ]
    assert [batch.names[item] for item in batch.items] == frame["item"].to_list()
    assert batch.utilities.tolist() == [round(e["price"] * 100) * e["quantity"] for e in events]
    assert frame["store"].n_unique() == 3
    assert frame["time"].is_sorted()
    assert not frame.select("receipt", "item").is_duplicated().any()


def test_a_large_shop_has_distinct_names_and_sells_them():
    scenario = shop(items=50_000, stores=1000, mean_lines=10)
    assert len(set(scenario.names)) == 50_000
    assert len(set(scenario.keys)) == 1000
    batch = Simulation(scenario).baskets(100_000).to_batch()
    assert len(batch.names) > 45_000
    assert 10 < np.diff(batch.offsets).mean() < 11
    assert batch.utilities.min() > 0


def test_a_rate_paces_the_output_and_dates_it_now(capsys):
    began, now = time.monotonic(), datetime.now(UTC)
    main(["--count", "30", "--rate", "100"])
    assert time.monotonic() - began >= 0.3
    times = [json.loads(line)["time"] for line in capsys.readouterr().out.splitlines()]
    assert len(times) == 30
    assert now <= datetime.fromisoformat(times[-1]) <= datetime.now(UTC)


def test_the_example_file_is_the_simulators(capsys):
    main(["--count", "1000", "--format", "csv"])
    example = Path(__file__).parents[2] / "examples" / "sales.csv"
    assert capsys.readouterr().out == example.read_text()


@pytest.mark.parametrize("option", ["--count=-1", "--rate=0", "--rate=nan", "--stores=0"])
def test_a_wrong_option_is_named(option, capsys):
    with pytest.raises(SystemExit, match="2"):
        main([option])
    assert f"argument {option.partition('=')[0]}: must be" in capsys.readouterr().err


def test_an_endless_stream_ends_quietly_when_its_reader_leaves():
    command = [sys.executable, "-m", "streamminer.simulator", "--scenario", "clickstream"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["items"][0]["item"].startswith("/")
        process.stdout.close()
        assert (process.wait(30), process.stderr.read()) == (0, b"")
