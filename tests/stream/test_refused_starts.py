"""A start that is refused leaves the state folder as it was."""

import pytest

from streamminer import InputError, StreamMinerError
from streamminer.connectors.errors import UnavailableError, changed_source
from streamminer.service.retry import retry_rejects
from tests.stream.support import Feed, contents, published, run, running, service, shop, until

TABLE = "receipt,item,price\n1,a,2\n2,b,3\n"
CHANGES = [{"window": 7}, {"every": 1}, {"query": {"top": 1}}, {"to": "other.jsonl"}]


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(
    ("name", "text"), [("in.csv", TABLE), ("in.jsonl", '{"items": ["a"]}\n{"items": ["b"]}\n')]
)
def test_another_input_file(tmp_path, monkeypatch, name, text, change):
    monkeypatch.chdir(tmp_path)
    path, settings = tmp_path / name, {"window": 5, "address": name}
    path.write_text(text)
    run(tmp_path, **settings)
    before = contents(tmp_path)
    path.write_text(text.replace("b", "c"))
    with pytest.raises(StreamMinerError, match="no longer the file"):
        run(tmp_path, **settings | change)
    assert contents(tmp_path) == before
    path.write_text(text)
    assert run(tmp_path, **settings).snapshots == len(published(tmp_path)) == 1


@pytest.mark.parametrize("table", ["profits", "catalog"])
def test_a_table_that_cannot_be_read(tmp_path, table):
    run(tmp_path, [*shop(3), b"junk"], window=3)
    before, reading = contents(tmp_path), {table: str(tmp_path / "no.csv")}
    with pytest.raises(InputError, match=r"no\.csv"):
        run(tmp_path, window=7, reading=reading)
    with pytest.raises(InputError, match=r"no\.csv"):
        retry_rejects(tmp_path / "state", reading)
    assert contents(tmp_path) == before


def test_a_service_that_never_runs(tmp_path):
    """As when the port of --http is taken."""
    run(tmp_path, shop(3), window=3)
    before = contents(tmp_path)
    service(tmp_path, window=7).close()
    assert contents(tmp_path) == before


def test_a_refusal_that_comes_after_an_outage(tmp_path):
    run(tmp_path, shop(3), window=3)
    before, feed = contents(tmp_path), Feed()
    feed.fail(UnavailableError("the broker is down"))
    feed.fail(changed_source("the topic was made again"))
    with (
        pytest.raises(StreamMinerError, match="made again"),
        running(service(tmp_path, feed, window=2)) as made,
    ):
        until(lambda: made.status().problem == "the broker is down")
        assert made.explain(["a"]) and made.status().window == "3"
        until(lambda: made.status().state == "failed")
    assert contents(tmp_path) == before
