"""A misspelt field is never silent, however a stream is cut into batches."""

import numpy as np
import pytest

from streamminer.service.retry import retry_rejects
from tests.stream.support import START, Feed, published, run, sale, sizes, sql

SALE = sale({"a": 1})
TIMED = SALE | {"at": START, "day": "2023-11-14", "clock": "22:00"}


def run_batches(folder, *batches, **settings):
    """As from Kafka: each record has a time of its own, an hour after the sale's."""
    feed = Feed()
    for batch in batches:
        feed.send(batch, times=np.full(len(batch), (START + 3600) * 10**6))
    feed.end()
    return run(folder, source=feed, **settings)


@pytest.mark.parametrize("cut", [0, 2])
@pytest.mark.parametrize(
    ("time", "good", "bad"),
    [
        ("at", TIMED, SALE),
        ("at", TIMED, TIMED | {"at": None}),
        ("time", sale({"a": 1}, 0), SALE),
        (["day", "clock"], TIMED, SALE | {"day": "2023-11-14"}),
        (["day", "clock"], TIMED, TIMED | {"clock": ""}),
    ],
)
def test_a_message_without_the_named_time_is_set_aside(tmp_path, time, good, bad, cut):
    messages = [bad, good, good, bad, {"void": "r"}]
    settings = {"window": "2m", "reading": {"time": time}}
    status = run_batches(tmp_path, messages[:cut], messages[cut:], **settings)
    assert (status.rejected, status.unmatched_voids, status.problem) == (2, 1, None)
    assert sizes(published(tmp_path)) == [2]
    assert status.newest_time.timestamp() == START


def test_a_misspelt_time_is_mended_by_a_retry(tmp_path):
    run_batches(tmp_path, [TIMED], window="2m", reading={"time": "att"})
    reasons = sql(tmp_path, "SELECT reason FROM rejects")
    assert reasons == [("it has no 'att' for the time; see --time",)]
    assert retry_rejects(tmp_path / "state", {"time": "at"}).remaining == 0


@pytest.mark.parametrize("option", ["key_by", "transaction"])
def test_a_field_that_no_message_has_had_is_a_problem(tmp_path, caplog, option):
    settings = {"reading": {option: "shop"}}
    problem = f"no message has the field 'shop'; see --{option.replace('_', '-')}"
    status = run_batches(tmp_path, [SALE], [SALE], **settings)
    assert (status.transactions, status.problem) == (2, problem)
    assert run_batches(tmp_path, **settings).problem == problem
    for batch in ([SALE, SALE | {"shop": "x"}], [SALE]):
        assert run_batches(tmp_path, batch, **settings).problem is None
    assert [r.cause for r in caplog.records if "misspelt" in r.message] == [problem]
