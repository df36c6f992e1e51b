"""Money and counts never share a window, however a stream is cut into batches."""

import pytest

from streamminer import InputError, Miner
from tests.stream.support import Feed, itemsets, published, run, sale

COUNTED, PRICED = {"items": {"a": 2}}, sale({"a": 10})
UNREADABLE = {"items": ["a"], "time": "soon"}


def worth_and_rejected(folder, batches, **settings):
    """Each batch is a run of its own."""
    for batch in batches:
        feed = Feed()
        feed.send(batch)
        feed.end()
        status = run(folder, source=feed, **settings)
    return itemsets(published(folder)[-1])[0][1], status.rejected


@pytest.mark.parametrize("cut", [0, 1, 2])
@pytest.mark.parametrize(
    ("messages", "reading", "expected"),
    [
        ([COUNTED, PRICED, COUNTED], {}, (4, 1)),
        ([PRICED, COUNTED, PRICED], {}, (20, 1)),
        ([UNREADABLE, PRICED, COUNTED], {}, (10, 2)),
        ([COUNTED, PRICED, COUNTED], {"utility": "utility"}, (10, 2)),
    ],
)
def test_the_first_transaction_settles_it(tmp_path, messages, reading, expected, cut):
    batches = [messages[:cut], messages[cut:]]
    assert worth_and_rejected(tmp_path, batches, reading=reading) == expected


def test_profits_are_money_too(tmp_path):
    (tmp_path / "profits.csv").write_text("item,profit\na,3\n")
    reading = {"profits": str(tmp_path / "profits.csv")}
    worth_and_rejected(tmp_path / "dropped", [[COUNTED]], reading=reading)
    assert worth_and_rejected(tmp_path / "dropped", [[COUNTED]]) == (6, 1)
    worth_and_rejected(tmp_path / "added", [[COUNTED]])
    with pytest.raises(InputError, match=r"--profits.*new --state folder"):
        run(tmp_path / "added", reading=reading)


@pytest.mark.parametrize("text", ["receipt,item,price\n1,a,2\n", "1:2:2\n"])
def test_a_miner_that_counts_refuses_money(tmp_path, text):
    (tmp_path / "priced").write_text(text)
    with Miner(state=tmp_path / "state") as miner:
        miner.add([COUNTED])
    with Miner(state=tmp_path / "state") as miner:
        for priced in ([PRICED], tmp_path / "priced"):
            with pytest.raises(InputError, match="counts 1 a unit"):
                miner.add(priced)
        assert miner.add([COUNTED]) == 1


def test_what_a_miner_refuses_settles_nothing():
    miner = Miner("1h")
    with pytest.raises(InputError, match="no time"):
        miner.add([COUNTED])
    assert miner.add([sale({"a": 10}, 0)]) == 1


def test_a_table_that_loses_its_profits_is_refused(tmp_path):
    (tmp_path / "profits.csv").write_text("item,profit\na,3\n")
    (table := tmp_path / "in.csv").write_text("receipt,item\n1,a\n")
    run(tmp_path, address=table, reading={"profits": str(tmp_path / "profits.csv")})
    table.write_text("receipt,item\n1,a\n2,a\n")
    with pytest.raises(InputError, match="has no price"):
        run(tmp_path, address=table)
