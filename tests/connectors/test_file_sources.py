import gzip
import io
import json
import os
import threading
import time
from contextlib import closing

import pytest

from streamminer.connectors.errors import BrokenStreamError
from streamminer.connectors.files import sources
from streamminer.connectors.files.lines import LineSplitter
from streamminer.connectors.opening import open_source
from streamminer.connectors.options import KafkaOptions
from streamminer.model.errors import InputError
from streamminer.model.input_options import MAX_MESSAGE_BYTES, InputOptions

LINES = [b'{"items":["%s"]}' % (b"a" * size) for size in (1, 30, 2, 70, 3)]
TEXT = b"\n".join([*LINES[:2], b"", b" \r", *LINES[2:]])
NUMBERED = list(zip([1, 2, 5, 6, 7], LINES, strict=True))
TABLE = "receipt,time,item,price\n" + "".join(
    f"r{row % 5},2027-01-01T00:0{row % 5}:00,item{row},{row + 1}\n" for row in range(10)
)


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(sources, "CHUNK_BYTES", 25)
    monkeypatch.setattr(sources, "TABLE_ROWS", 2)


def opened(path, position=None, accept=False, **options):
    return closing(
        open_source(
            str(path),
            json.loads(json.dumps(position)),
            input_options=InputOptions.of(**options),
            kafka=KafkaOptions(accept_changed_source=accept),
            stop=threading.Event(),
        )
    )


def content(delivery):
    if delivery.batch is not None:
        return list(delivery.batch.ids) if len(delivery.batch) else []
    return [
        pair for some in delivery.messages for pair in zip(some.offsets, some.values, strict=True)
    ]


def read(path, position=None, polls=1000, **options):
    found = []
    with opened(path, position, **options) as source:
        for _ in range(polls):
            delivery = source.poll(0.01)
            found += content(delivery)
            assert delivery.caught_up == delivery.ended
            if delivery.ended:
                break
    return found, delivery.position


@pytest.mark.parametrize("touched", [False, True])
@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("sales.jsonl", TEXT, NUMBERED),
        ("sales.jsonl.gz", gzip.compress(TEXT + b"\n"), NUMBERED),
        ("sales.csv", TABLE.encode(), ["r0", "r1", "r2", "r3", "r4"]),
    ],
    ids=["jsonl", "gzip", "csv"],
)
def test_resumes_after_any_poll(tmp_path, name, data, expected, touched):
    path = tmp_path / name
    path.write_bytes(data)
    for polls in range(1, 12):
        first, position = read(path, polls=polls)
        if touched:
            os.utime(path, (polls, polls))
        assert first + read(path, position)[0] == expected


def test_a_file_that_moved_and_grew_gives_only_what_is_new(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(TEXT)
    _, position = read(tmp_path / "a.jsonl")
    (tmp_path / "b.jsonl").write_bytes(TEXT + b"\n" + LINES[0] + b"\n")
    assert read(tmp_path / "b.jsonl", position)[0] == [(8, LINES[0])]


@pytest.mark.parametrize("changed", [TEXT[:40], TEXT.replace(b"aaaa", b"aaab", 1), b"\n" + TEXT])
def test_a_file_cut_short_or_edited_is_refused_until_accepted(tmp_path, changed):
    path = tmp_path / "sales.jsonl"
    path.write_bytes(TEXT)
    _, position = read(path)
    path.write_bytes(changed)
    with pytest.raises(BrokenStreamError, match=r"no longer the file .* --accept-changed-source"):
        read(path, position)
    assert read(path, position, accept=True)[0] == read(path)[0]


def test_a_file_saved_over_while_it_is_read_is_refused_but_one_that_grows_is_not(tmp_path):
    path = tmp_path / "sales.jsonl"
    path.write_bytes(TEXT)
    with opened(path) as source:
        source.poll(0)
        path.write_bytes(TEXT + b"\n")
        source.poll(0)
        path.write_bytes(TEXT.replace(b"a", b"b"))
        with pytest.raises(BrokenStreamError, match="written over"):
            source.poll(0)


@pytest.mark.parametrize(
    "changed",
    [TABLE.replace(",7\n", ",8\n"), TABLE + "r1,2027-01-01T00:01:00,more,1\n"],
    ids=["another price", "a row added to a stored basket"],
)
def test_a_table_whose_stored_baskets_changed_is_refused(tmp_path, changed):
    path = tmp_path / "sales.csv"
    path.write_text(TABLE)
    _, position = read(path)
    path.write_text(changed)
    with pytest.raises(BrokenStreamError, match="no longer the file"):
        read(path, position)


def test_a_table_may_gain_new_baskets(tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text(TABLE)
    _, position = read(path)
    for receipt in ("r8", "r9"):
        path.write_text(path.read_text() + f"{receipt},2027-01-01T01:00:00,more,1\n")
        found, position = read(path, position)
        assert found == [receipt]


def test_another_kind_of_source_is_refused(tmp_path):
    (tmp_path / "sales.csv").write_text(TABLE)
    (tmp_path / "sales.jsonl").write_bytes(TEXT)
    for first, second in [("sales.csv", "sales.jsonl"), ("sales.jsonl", "sales.csv")]:
        with pytest.raises(BrokenStreamError, match=f"was reading .*{first}"):
            read(tmp_path / second, read(tmp_path / first)[1])


def test_lines_in_another_encoding(tmp_path):
    path = tmp_path / "sales.jsonl"
    path.write_text('{"items":["café"]}\n', encoding="utf-16")
    assert read(path, encoding="utf-16")[0] == [(1, '{"items":["café"]}'.encode())]


def test_a_missing_or_torn_file_gets_one_line(tmp_path):
    path = tmp_path / "sales.jsonl.gz"
    with pytest.raises(InputError, match="no such file"):
        read(path)
    path.write_bytes(gzip.compress(TEXT)[:-12])
    with pytest.raises(InputError, match=r"sales\.jsonl\.gz"):
        read(path)


def test_an_endless_line_is_cut_just_past_the_limit():
    splitter = LineSplitter()
    for _ in range(5):
        assert not splitter.feed(b"x" * (MAX_MESSAGE_BYTES // 2))
    [found] = splitter.feed(b"\nnext\n")
    assert [len(value) for value in found.values] == [MAX_MESSAGE_BYTES + 2, 4]


def test_standard_input_is_untouched_until_polled_then_delivered_as_it_comes(monkeypatch):
    reading, writing = os.pipe()
    with io.TextIOWrapper(open(reading, "rb")) as pipe:
        monkeypatch.setattr("sys.stdin", pipe)
        with opened("-"):
            os.write(writing, b"one\ntw")
            time.sleep(0.05)
        with opened("-") as source:
            assert content(source.poll(10)) == [(1, b"one")]
            idle = source.poll(0.01)
            assert idle.caught_up and not idle.ended
            os.write(writing, b"o")
            os.close(writing)
            rest = []
            while not (delivery := source.poll(10)).ended:
                rest += content(delivery)
            assert rest + content(delivery) == [(2, b"two")]


@pytest.mark.parametrize("indent", [None, 2])
def test_one_json_document_reads_like_its_lines(tmp_path, indent):
    path, transactions = tmp_path / "sales.json", list(map(json.loads, LINES))
    path.write_text(json.dumps(transactions, indent=indent), encoding="utf-8-sig")
    assert [json.loads(value) for _, value in read(path)[0]] == transactions
