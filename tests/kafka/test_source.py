import json
import random
import threading
import time
from contextlib import closing

import pytest
from kafka import TopicPartition
from kafka.errors import CorruptRecordError
from kafka.record import MemoryRecords, MemoryRecordsBuilder
from kafka.record.default_records import DefaultRecordBatch

from streamminer.connectors.errors import BrokenStreamError, UnavailableError
from streamminer.connectors.kafka import batches
from streamminer.connectors.kafka import source as source_module
from streamminer.model.errors import CancelledError
from tests.kafka.broker import free_ports
from tests.kafka.samples import numbered, read, source_of


def position_after_reading(topic, count):
    with closing(source_of(topic.address)) as source:
        return json.loads(json.dumps(read(source, count)[1].position))


def test_starts_at_the_beginning_and_resumes_in_the_middle_of_a_record_batch(topics, monkeypatch):
    monkeypatch.setattr(source_module, "POLL_BATCHES", 1)
    topic = topics.new()
    topic.send(numbered(0, 7), linger_ms=200)
    topic.send(numbered(7, 20), linger_ms=200)
    with closing(source_of(topic.address)) as source:
        first = source.poll(10)
    assert first.messages[0].values == numbered(0, 7)
    assert (first.lags, first.backlog_read) == ({0: 13}, False)
    assert abs(first.messages[0].times[0] / 1e6 - time.time()) < 60
    with closing(source_of(topic.address, first.position | {"offsets": {"0": 9}})) as source:
        values, last = read(source)
    assert values == numbered(9, 20)
    assert last.backlog_read


def test_aborted_and_open_transactions_tombstones_and_markers_are_not_data(topics):
    topic = topics.new()
    with closing(topics.producer(transactional_id=topic.name)) as producer:
        producer.init_transactions()
        for values, commit in [([b"1", None], True), ([b"aborted"], False), ([b"2"], True)]:
            producer.begin_transaction()
            for value in values:
                producer.send(topic.name, value, b"key").get()
            producer.commit_transaction() if commit else producer.abort_transaction()
        producer.begin_transaction()
        producer.send(topic.name, b"open").get()
        with closing(source_of(topic.address)) as source:
            assert read(source, 2)[0] == [b"1", b"2"]
            producer.abort_transaction()
            topic.send([b"3"])
            assert read(source, 1)[0] == [b"3"]


@pytest.mark.parametrize("stamped_by", ["CreateTime", "LogAppendTime"])
def test_values_offsets_and_times_are_those_that_the_plain_client_reads(topics, stamped_by):
    topic, draw = topics.new(configs={"message.timestamp.type": stamped_by}), random.Random(0)
    with topics.producer(linger_ms=5) as producer:
        for _ in range(500):
            value = draw.choice([None, b"", draw.randbytes(draw.choice([1, 63, 64, 9000]))])
            key = draw.choice([None, b"", b"k" * 200]) if value is not None else b"k"
            headers = draw.choice([[], [("trace", b"x" * 70), ("", b"")]])
            producer.send(topic.name, value, key, headers, timestamp_ms=draw.randrange(1, 10**12))
        producer.flush()
    found, caught_up = [], False
    with closing(source_of(topic.address)) as source:
        while not caught_up:
            delivery = source.poll(1)
            caught_up = delivery.caught_up
            for some in delivery.messages:
                found += zip(some.values, some.offsets, some.times // 1000, strict=True)
    assert found == [
        (r.value, r.offset, r.timestamp) for r in topic.records() if r.value is not None
    ]


def test_a_log_that_begins_in_the_format_before_record_batches():
    old, new = MemoryRecordsBuilder(1, 0, 1000), MemoryRecordsBuilder(2, 0, 1000)
    for builder, value in [(old, b"old"), (new, b"new")]:
        builder.append(5, None, value)
        builder.close()
    fetched = batches._Fetched(
        0, TopicPartition("t", 0), MemoryRecords(old.buffer() + new.buffer())
    )
    polled = fetched.take()
    messages = batches.to_messages(0, polled, 0)
    assert (messages.values, messages.times.tolist()) == ([b"old", b"new"], [5000, 5000])
    torn = polled[1]._replace(value=polled[1].value._replace(data=polled[1].value.data[:-2]))
    with pytest.raises(CorruptRecordError):
        batches.to_messages(0, [torn], 0)


def test_reads_every_codec(topics):
    topic, codecs = topics.new(), ["gzip", "snappy", "lz4", "zstd"]
    for codec in codecs:
        topic.send([codec.encode() * 100], compression_type=codec)
    with closing(source_of(topic.address)) as source:
        assert read(source, 4)[0] == [codec.encode() * 100 for codec in codecs]


def test_reads_a_message_larger_than_a_fetch(topics):
    topic = topics.new(configs={"max.message.bytes": "6000000"})
    topic.send([b"x" * 5_000_000, b"next"], max_request_size=6_000_000)
    with closing(source_of(topic.address)) as source:
        assert [len(value) for value in read(source, 2)[0]] == [5_000_000, 4]


def test_follows_partitions_added_while_running_or_stopped(topics):
    topic = topics.new()
    topic.send([b"a"])
    with closing(source_of(topic.address)) as source:
        read(source, 1)
        topic.add_partitions(2)
        topic.send([b"b"], partition=1)
        values, delivery = read(source, 1)
    assert (values, delivery.lags) == ([b"b"], {0: 0, 1: 0})
    topic.add_partitions(3)
    topic.send([b"c"], partition=2)
    with closing(source_of(topic.address, delivery.position)) as source:
        assert read(source, 1)[0] == [b"c"]


def test_aged_out_offsets_stop_it_until_the_loss_is_accepted(topics):
    topic = topics.new()
    topic.send(numbered(0, 5))
    position = position_after_reading(topic, 5)
    topic.send(numbered(5, 10))
    topic.age_out(8)
    message = "offsets 5 to 7 of partition 0 .* aged out .* --accept-changed-source"
    with (
        closing(source_of(topic.address, position)) as source,
        pytest.raises(BrokenStreamError, match=message),
    ):
        source.poll(0.05)
    with closing(source_of(topic.address, position, accept_changed_source=True)) as source:
        assert read(source, 2)[0] == numbered(8, 10)


def test_offsets_that_age_out_under_a_running_source_stop_it_whatever_was_accepted(
    topics, monkeypatch
):
    topic = topics.new()
    monkeypatch.setattr(batches, "PARTITION_FETCH_BYTES", 1000)
    topic.send([b"x" * 2000] * 8, batch_size=1)
    with closing(source_of(topic.address, accept_changed_source=True)) as source:
        assert source.poll(10).messages
        topic.age_out(7)
        with pytest.raises(BrokenStreamError, match=r"to 6 of partition 0 .* aged out"):
            read(source)


def test_records_that_aged_out_after_they_were_read_are_no_loss(topics):
    topic = topics.new()
    topic.send(numbered(0, 5))
    position = position_after_reading(topic, 5)
    topic.age_out(5)
    topic.send([b"5"])
    with closing(source_of(topic.address, position)) as source:
        assert read(source, 1)[0] == [b"5"]


def test_a_topic_made_again_and_grown_past_the_position_gives_nothing(topics):
    topic = topics.new()
    topic.send(numbered(0, 3))
    with closing(source_of(topic.address)) as running:
        position = read(running, 3)[1].position
        topic.recreate()
        topic.send(numbered(100, 110))
        with pytest.raises(BrokenStreamError, match="deleted and made again"):
            read(running, 1)
    with (
        closing(source_of(topic.address, position)) as restarted,
        pytest.raises(BrokenStreamError, match="deleted and made again"),
    ):
        restarted.poll(0.05)
    with closing(source_of(topic.address, position, accept_changed_source=True)) as accepted:
        assert read(accepted, 10)[0] == numbered(100, 110)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"cluster": "other"}, "another cluster"), ({"offsets": {"0": 9}}, "cut back to 1")],
)
def test_a_position_that_the_topic_cannot_have_is_refused(topics, change, cause):
    topic = topics.new()
    topic.send([b"a"])
    with (
        closing(source_of(topic.address, position_after_reading(topic, 1) | change)) as source,
        pytest.raises(BrokenStreamError, match=cause),
    ):
        source.poll(0.05)


def test_waits_for_a_missing_topic_without_creating_it(broker, topics):
    with closing(source_of(broker.address("not-yet"))) as source:
        with pytest.raises(UnavailableError, match="does not exist"):
            source.poll(0.05)
        topics.new(name="not-yet").send([b"a"])
        assert read(source, 1)[0] == [b"a"]


def test_an_error_while_unpacking_loses_and_repeats_nothing(topics, monkeypatch):
    topic, unpacked, unpack = topics.new(), [], DefaultRecordBatch.validate_crc

    def fail_once(batch):
        unpacked.append(batch)
        if len(unpacked) == 4:
            raise RuntimeError("a codec failed")
        return unpack(batch)

    topic.send(numbered(0, 10), batch_size=1)
    monkeypatch.setattr(DefaultRecordBatch, "validate_crc", fail_once)
    with closing(source_of(topic.address)) as source:
        assert read(source, 10)[0] == numbered(0, 10)
    assert len(unpacked) > 10


def test_a_broker_that_does_not_answer_is_not_called_idle_and_does_not_hold_up_a_stop(
    broker, topics
):
    topic, stop = topics.new(), threading.Event()
    with closing(source_of(topic.address, stop=stop)) as source:
        read(source)
        with broker.frozen():
            threading.Timer(1.2, stop.set).start()
            with pytest.raises(CancelledError):
                source.poll(0.6)


def test_an_outage_names_its_cause_and_leaves_no_threads():
    [port] = free_ports(1)
    before = threading.active_count()
    with closing(source_of(f"kafka://127.0.0.1:{port}/sales")) as source:
        for _ in range(20):
            with pytest.raises(UnavailableError, match=f"127.0.0.1:{port}: Connection refused"):
                source.poll(0.05)
    assert threading.active_count() <= before + 1
