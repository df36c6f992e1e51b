"""Ever new keys: idle ones leave memory and go on when they return, or there is a limit."""

import pytest

from streamminer import InputError, Miner
from streamminer.model.query import Query
from streamminer.service import engine
from streamminer.service.folder import StateFolder
from streamminer.service.reporter import Reporter
from streamminer.windows import key_limit
from tests.stream.support import (
    EVERYTHING,
    KEYED,
    START,
    contents,
    itemsets,
    mined,
    published,
    run,
    sale,
)

pytestmark = pytest.mark.usefixtures("small_records")

VISITS = [sale({"a": n + 1}, 30 * n, f"r{n}", f"k{n}") for n in range(150)]
TIMED = {"window": "1m", "grace": "0", **KEYED}


def of_key(folder, key):
    snapshots = [each for each in published(folder) if each["key"] == key]
    return [(s["sequence"], s["revision"], s["window"]["transactions"]) for s in snapshots]


def test_memory_follows_the_keys_in_the_window(tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "COMMIT_SECONDS", 0)
    monkeypatch.setattr(key_limit, "MAX_KEYS", 5)
    held, report = [], Reporter.report

    def watched(reporter, *given, **options):
        held.append(len(reporter._latest))
        return report(reporter, *given, **options)

    monkeypatch.setattr(Reporter, "report", watched)
    assert run(tmp_path, VISITS, **TIMED).keys == 2
    assert max(held) < 35
    assert run(tmp_path, **TIMED).keys == 2


def test_an_idle_key_goes_on_where_it_was(tmp_path):
    run(tmp_path, VISITS[:20], **TIMED)
    with StateFolder(tmp_path / "state") as folder:
        everything = Query.of(**EVERYTHING)
        assert folder.keys() == ["k18", "k19"]
        assert len(folder.query(everything, key="k0")) == 0
        assert itemsets(folder.query(everything, key="k0", since=START)) == mined(VISITS[:1])
        with pytest.raises(InputError, match="no transaction has the key"):
            folder.query(everything, key="k99")
    later = [
        {"void": "r1", "key": "k1"},
        sale({"b": 1}, 61, key="k2"),
        sale({"b": 1}, 700, key="k0"),
    ]
    run(tmp_path, later, **TIMED)
    assert of_key(tmp_path, "k0") == [(1, 0, 1), (2, 0, 0), (3, 0, 1)]
    assert of_key(tmp_path, "k1") == [(1, 0, 1), (2, 0, 0), (1, 1, 0)]
    assert of_key(tmp_path, "k2") == [(1, 0, 1), (2, 0, 0), (1, 1, 2)]


@pytest.mark.parametrize("window", ["1h", 5, None])
def test_another_window_takes_idle_keys_back(tmp_path, window):
    messages = [*VISITS[:10], sale({"b": 1}, 300, key="k0"), *VISITS[11:20]]
    run(tmp_path, messages[:10], **TIMED)
    run(tmp_path, messages[10:], **TIMED)
    run(tmp_path, window=window, **KEYED)
    with StateFolder(tmp_path / "state") as folder:
        assert itemsets(folder.query(Query.of(**EVERYTHING), key="k0")) == mined(messages[::10])


@pytest.mark.parametrize("settings", [{"window": 5}, {"window": "1m", "every": 5}, {}])
def test_windows_that_never_empty_have_a_limit(tmp_path, monkeypatch, settings):
    monkeypatch.setattr(key_limit, "MAX_KEYS", 3)
    run(tmp_path, VISITS[:3], **settings, **KEYED)
    with pytest.raises(InputError, match="limit of 3 keys"):
        run(tmp_path, VISITS[3:9], **settings, **KEYED)
    assert run(tmp_path, **TIMED).transactions == 9
    before = contents(tmp_path)
    with pytest.raises(InputError, match="limit of 3 keys"):
        run(tmp_path, **settings, **KEYED)
    assert contents(tmp_path) == before


def test_a_miner_has_the_limit(monkeypatch):
    monkeypatch.setattr(key_limit, "MAX_KEYS", 3)
    miner = Miner(5, key_by="key")
    miner.add(VISITS[:3])
    with pytest.raises(InputError, match="limit of 3 keys"):
        miner.add(VISITS[2:4])
    assert miner.add([sale({"a": 1}, key="k0"), sale({"a": 1})]) == 2
