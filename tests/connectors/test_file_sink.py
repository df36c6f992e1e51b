import errno
import io
import os
import threading

import pytest

from streamminer.connectors.errors import UnavailableError
from streamminer.connectors.files import sink as sink_module
from streamminer.connectors.files.sink import FileSink
from streamminer.connectors.opening import open_sink
from streamminer.connectors.options import KafkaOptions
from streamminer.connectors.sink import Entry, Mark
from streamminer.model.errors import CancelledError, InputError, StreamMinerError

ENTRIES = [Entry(number, b'{"sequence":%d}' % number) for number in range(1, 5)]
LINES = [entry.payload + b"\n" for entry in ENTRIES]


def resumed(path, mark=None):
    sink = FileSink(path)
    return sink, sink.resume(mark or Mark())


def opened(address, stop=None):
    stop = stop or threading.Event()
    return open_sink(str(address), writer_id="w", kafka=KafkaOptions(), stop=stop)


@pytest.mark.parametrize("before", [b"", b"an earlier run\n", b"".join(LINES)])
@pytest.mark.parametrize("published", [0, 1])
def test_a_kill_after_any_byte_leaves_each_line_once(tmp_path, before, published):
    path, unmarked = tmp_path / "out.jsonl", b"".join(LINES[published:3])
    for written in range(len(unmarked) + 1):
        path.write_bytes(before)
        mark = resumed(path)[0].publish(ENTRIES[:published])
        path.write_bytes(path.read_bytes() + unmarked[:written])
        for entry in ENTRIES[published:]:
            mark = resumed(path, mark)[0].publish([entry])
        assert path.read_bytes() == before + b"".join(LINES)


def test_text_that_others_wrote_is_kept_and_never_joined_to_a_line(tmp_path):
    path = tmp_path / "out.jsonl"
    path.write_bytes(b"no line end")
    sink, mark = resumed(path)
    sink.publish(ENTRIES[:1])
    path.write_bytes(path.read_bytes() + b"a note")
    resumed(path, mark)[0].publish(ENTRIES[:2])
    assert path.read_bytes() == b"no line end\n" + LINES[0] + b"a note\n" + LINES[1]


def test_a_rotated_file_is_begun_again_even_across_a_kill(tmp_path):
    path = tmp_path / "out.jsonl"
    sink, _ = resumed(path)
    mark = sink.publish(ENTRIES[:2])
    path.rename(tmp_path / "old.jsonl")
    sink.publish(ENTRIES[2:3])
    resumed(path, mark)[0].publish(ENTRIES[2:])
    assert path.read_bytes() == b"".join(LINES[2:])


def test_a_full_disk_delays_and_loses_nothing(tmp_path, monkeypatch):
    def fill_up(file, data):
        file.write(data[:20])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path = tmp_path / "out.jsonl"
    sink, mark = resumed(path)
    with monkeypatch.context() as patch, pytest.raises(UnavailableError, match="No space left"):
        patch.setattr(sink_module, "write_all", fill_up)
        sink.publish(ENTRIES)
    sink.resume(mark)
    sink.publish(ENTRIES)
    assert path.read_bytes() == b"".join(LINES)


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("out.csv", r"a \.jsonl file"),
        ("absent/out.jsonl", "no folder absent"),
        ("http://127.0.0.1/out.jsonl", "http:// is not supported"),
        ("kafka://127.0.0.1:9092", "kafka://host:port/topic"),
        ("kafka://127.0.0.1:99999/t", "kafka://host:port/topic"),
        ("kafka://127.0.0.1:9092/a b", "only letters"),
        ("kafka://me:hunter2@127.0.0.1:9092/t", "holds no login"),
    ],
)
def test_a_wrong_address_is_refused_without_repeating_a_password(address, cause):
    with pytest.raises(InputError, match=cause) as raised:
        opened(address)
    assert "hunter2" not in str(raised.value)


def test_standard_output_that_is_not_read_holds_up_no_stop_and_a_closed_one_ends(monkeypatch):
    reading, writing = os.pipe()
    stop = threading.Event()
    with io.TextIOWrapper(open(writing, "wb")) as pipe:
        monkeypatch.setattr("sys.stdout", pipe)
        sink = opened("-", stop)
        assert sink.publish(ENTRIES).number == 4
        assert os.read(reading, 1000) == b"".join(LINES)
        stop.set()
        with pytest.raises(CancelledError):
            sink.publish([Entry(5, b"x" * 10_000_000)])
        os.close(reading)
        stop.clear()
        with pytest.raises(StreamMinerError, match="closed by its reader"):
            sink.publish(ENTRIES)
