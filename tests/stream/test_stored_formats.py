"""State folders that earlier versions wrote. Never write them again: add ones for a new format.

`python -m tests.stream.test_stored_formats` writes those of the present format if it has none.
"""

import gzip
import tempfile
from pathlib import Path

import pytest

from streamminer.model.query import Query
from streamminer.service.folder import StateFolder
from streamminer.store.database import FILE_NAME, FORMAT_VERSION
from tests.stream.support import (
    EVERYTHING,
    KEYED,
    START,
    Feed,
    itemsets,
    mined,
    published,
    run,
    running,
    sale,
    service,
    until,
)

FOLDER = Path(__file__).parent / "formats"
SALES = [sale({"tea": n + 1, "scone": 2}, 20 * n, f"r{n}", "xy"[n % 2]) for n in range(8)]
CLICKS = [sale({"home": 1}, 0, "v1"), sale({"tents": 1}, 100, "v2")]
SETTINGS = {
    "sales": {"window": "1m", "grace": "0", **KEYED},
    "clicks": {"window": 5, "grace": "0", "reading": {"events": True, "gap": "90s"}},
}
VERSIONS = range(1, FORMAT_VERSION + 1)


def unpack(tmp_path, kind, version):
    (tmp_path / "state").mkdir()
    content = gzip.decompress((FOLDER / f"{kind}-{version}.sqlite.gz").read_bytes())
    (tmp_path / "state" / FILE_NAME).write_bytes(content)


def go_on(tmp_path, kind, messages):
    feed = Feed()
    feed.send(messages)
    feed.end()
    return run(tmp_path, source=feed, **SETTINGS[kind])


@pytest.mark.parametrize("version", VERSIONS)
def test_its_history_snapshots_and_rejects_can_be_read(tmp_path, version):
    unpack(tmp_path, "sales", version)
    with StateFolder(tmp_path / "state") as folder:
        assert itemsets(folder.query(Query.of(**EVERYTHING), since=START)) == mined(SALES[:7])
        assert itemsets(folder.snapshot(key="x", sequence=1)) == mined(SALES[0:3:2])
        assert [reject.message for reject in folder.rejects()] == [b"junk"]


@pytest.mark.parametrize("version", VERSIONS)
def test_sequences_dedupe_and_revisions_go_on(tmp_path, version):
    unpack(tmp_path, "sales", version)
    late = sale({"jam": 4}, 5, "late")
    status = go_on(tmp_path, "sales", [SALES[6], late])
    assert (status.transactions, status.duplicates, status.voided) == (9, 1, 1)
    whole = [snapshot for snapshot in published(tmp_path) if snapshot["key"] is None]
    assert [(s["sequence"], s["revision"], itemsets(s)) for s in whole] == [
        (1, 1, mined([*SALES[:3], late])),
        (3, 0, mined([SALES[6]])),
    ]


@pytest.mark.parametrize("version", VERSIONS)
def test_an_open_basket_goes_on(tmp_path, version):
    unpack(tmp_path, "clicks", version)
    go_on(tmp_path, "clicks", [sale({"stoves": 1}, 110, "v2")])
    expected = mined([sale({"home": 1}), sale({"tents": 1, "stoves": 1})])
    assert itemsets(published(tmp_path)[-1]) == expected


def write(kind, messages, is_done):
    with tempfile.TemporaryDirectory() as folder:
        feed = Feed()
        feed.send(messages)
        with running(service(Path(folder), feed, to="-", **SETTINGS[kind])) as made:
            until(lambda: is_done(made.status()) and not made.status().unpublished)
        content = Path(folder, "state", FILE_NAME).read_bytes()
    with open(FOLDER / f"{kind}-{FORMAT_VERSION}.sqlite.gz", "xb") as file:
        file.write(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    write("sales", [*SALES, b"junk", {"void": "r7", "key": "y"}], lambda status: status.voided)
    write("clicks", CLICKS, lambda status: status.window_transactions)
