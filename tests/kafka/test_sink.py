import json
import threading
import uuid
from contextlib import closing
from pathlib import Path

import msgspec
import pytest
from kafka import KafkaProducer
from kafka.admin import ConfigResource

from streamminer.connectors.errors import UnavailableError
from streamminer.connectors.kafka.reader import read_messages, read_snapshots
from streamminer.connectors.kafka.sink import DeadLetterSink, KafkaSink
from streamminer.connectors.options import KafkaOptions, parse_topic
from streamminer.connectors.sink import Entry, Mark, dead_letter
from streamminer.model.errors import CancelledError
from tests.kafka.samples import entry, snapshot
from tests.kafka.topics import Topic, eventually

SMALL = {"max.message.bytes": "4000"}


@pytest.fixture
def sink_for():
    """Sinks of one writer, as successive processes would open them."""
    writer, opened = uuid.uuid4().hex, []

    def open_sink(topic, mark=None, stop=None, kind=KafkaSink, **options):
        stop = stop or threading.Event()
        opened.append(kind(parse_topic(topic.address), writer, KafkaOptions(**options), stop))
        opened[-1].resume(mark or Mark())
        return opened[-1]

    yield open_sink
    for sink in opened:
        sink.close()


def sequences(topic, count):
    return [document["sequence"] for document in topic.documents(count)]


def compacted(topic):
    """What compaction will leave."""
    latest = {record.key: record.value for record in topic.records()}
    return {key: value for key, value in latest.items() if value is not None}


@pytest.mark.parametrize(
    "step", ["begin_transaction", "send", "send_offsets_to_transaction", "commit_transaction"]
)
def test_a_writer_that_dies_after_any_step_leaves_each_entry_once(
    topics, sink_for, monkeypatch, step
):
    topic, stop, take_step = topics.new(), threading.Event(), getattr(KafkaProducer, step)
    sink = sink_for(topic, stop=stop)
    mark = sink.publish([entry(1)])

    def die_after(*arguments):
        if future := take_step(*arguments):
            future.get()
        raise CancelledError("killed, with its transaction as it stands")

    with monkeypatch.context() as patch, pytest.raises(CancelledError):
        patch.setattr(KafkaProducer, step, die_after)
        sink.publish([entry(2), entry(3)])
    heir = sink_for(topic, mark)
    assert heir.publish([entry(2)]).number == 2
    assert heir.publish([entry(3), entry(4)]).number == 4
    assert sequences(topic, 4) == [1, 2, 3, 4]


def test_a_former_writer_is_shut_out(topics, sink_for):
    topic = topics.new()
    former = sink_for(topic)
    mark = former.publish([entry(1)])
    sink_for(topic, mark).publish([entry(2)])
    with pytest.raises(UnavailableError):
        former.publish([entry(2)])
    assert sequences(topic, 2) == [1, 2]


def test_a_record_that_the_broker_refuses_is_noticed_and_sent_again_in_parts(topics, sink_for):
    topic = topics.new()
    sink, entries = sink_for(topic), [entry(1), entry(2, 200)]
    with topics.admin() as admin:
        admin.alter_configs([ConfigResource("TOPIC", topic.name, SMALL)])
        eventually(
            lambda: "4000" in str(admin.describe_configs([ConfigResource("TOPIC", topic.name)]))
        )
    with pytest.raises(UnavailableError, match="TooLarge"):
        sink.publish(entries)
    sink.resume(Mark())
    sink.publish(entries)
    topic.documents(3)
    assert list(read_messages(topic.address)) == [each.payload for each in entries]


@pytest.mark.parametrize("message_format", ["json", "msgpack"])
def test_a_snapshot_of_megabytes_is_split_and_read_back(topics, sink_for, message_format):
    topic = topics.new(partitions=3)
    refusal = Entry(2, b'{"request_id":"r","error":"no"}')
    entries = [entry(1, 40_000), refusal, entry(3)]
    sink_for(topic, message_format=message_format).publish(entries)
    records = eventually(topic.records)
    assert len(records) > 4
    assert len({record.partition for record in records}) == 1
    assert getattr(msgspec, message_format).decode(records[-1].value)["sequence"] == 3
    large, small = read_snapshots(topic.address)
    assert list(large) == list(snapshot(40_000))
    assert (large.id, small.sequence) == (snapshot(40_000, sequence=1).id, 3)


def test_the_documented_reader_runs_and_one_that_follows_gets_what_comes_later(
    topics, sink_for, capsys
):
    topic, page = topics.new(configs=SMALL), Path(__file__).parents[2] / "docs" / "kafka.md"
    sink, example = sink_for(topic), page.read_text().split("```text")[1].split("```")[0]
    sink.publish([entry(1, 300, key="north")])
    with closing(read_snapshots(topic.address, follow=True)) as following:
        assert len(next(following)) == 300
        exec(example.replace("kafka://127.0.0.1:9092/bundles", topic.address))
        sink.publish([entry(2)])
        assert next(following).sequence == 2
    assert capsys.readouterr().out == "north 1 ('item 0000000',)\n"


def test_compaction_keeps_exactly_the_latest_of_each_query_and_key(topics, sink_for):
    topic = topics.new(configs=SMALL | {"cleanup.policy": "compact"})
    large = entry(1, 300, key="north")
    sink_for(topic).publish([large])
    # The mark that counted its parts was never stored.
    heir = sink_for(topic)
    latest = [
        entry(2, key="north"),
        entry(3, key="north", name="bundles"),
        entry(4),
        entry(5, key="north", sequence=1, revision=1),
        entry(6, key="north", sequence=None, request_id="r"),
    ]
    assert heir.publish([large, *latest]) == Mark(6)
    eventually(lambda: b'{"request_id":"r","part":1}' in compacted(topic))
    assert sorted(compacted(topic).values()) == sorted(each.payload for each in latest)


def test_a_topic_that_is_not_compacted_gets_no_tombstones(topics, sink_for):
    topic = topics.new(configs=SMALL)
    sink_for(topic).publish([entry(1, 300), entry(2)])
    assert all(record.value and record.key for record in eventually(topic.records))


def test_a_missing_topic_is_created_with_one_partition(topics, sink_for):
    topic = Topic(topics, "made-by-the-sink")
    sink_for(topic).publish([entry(number, key=f"shop {number}") for number in range(1, 9)])
    assert sequences(topic, 8) == list(range(1, 9))


def test_dead_letters_are_copies_and_one_too_large_says_that_it_was_cut(topics, sink_for):
    topic = topics.new(configs=SMALL)
    letters = [
        dead_letter(1, b"\xff{", "t offset 4", "not JSON"),
        dead_letter(2, b"x" * 9000, "p", "r"),
    ]
    sink_for(topic, kind=DeadLetterSink).publish(letters)
    whole, cut = eventually(topic.records)
    assert (whole.value, dict(whole.headers)["streamminer.reason"]) == (b"\xff{", b"not JSON")
    assert dict(cut.headers)["streamminer.cut_from_bytes"] == b"9000"
    assert cut.value.startswith(b"x" * 3000)


def test_a_commit_that_hangs_does_not_hold_up_a_stop(broker, topics, sink_for):
    topic, stop = topics.new(), threading.Event()
    sink = sink_for(topic, stop=stop)
    with broker.frozen(), closing(sink), pytest.raises(CancelledError):
        threading.Timer(0.3, stop.set).start()
        sink.publish([entry(1)])
    sink_for(topic).publish([entry(1)])
    assert [json.loads(record.value)["sequence"] for record in eventually(topic.records)] == [1]


@pytest.mark.parametrize("partitions", [1, 3])
def test_the_topic_itself_settles_it_once_kafka_has_forgotten_the_position(
    topics, sink_for, partitions
):
    topic = topics.new(partitions)
    entries = [entry(number, key=f"shop {number}") for number in range(1, 7)]
    sink = sink_for(topic)
    mark = sink.publish(entries[:1])
    sink.publish(entries[1:5])
    topic.documents(5)
    with topics.producer(transactional_id=topic.name) as aborting:
        aborting.init_transactions()
        aborting.begin_transaction()
        for partition in [*range(partitions)] * 20:
            aborting.send(topic.name, b"{}", partition=partition)
        aborting.flush()
        aborting.abort_transaction()
    with topics.admin() as admin:
        admin.delete_groups([sink._name])
    eventually(lambda: not topics.committed(sink._name))
    sink_for(topic, mark).publish(entries[1:])
    eventually(lambda: 6 in sequences(topic, 6))
    assert sorted(sequences(topic, 6)) == [1, 2, 3, 4, 5, 6]
