import io
import json
import os
import threading
import time

import pytest

from streamminer.connectors.errors import UnavailableError
from streamminer.connectors.options import KafkaOptions
from streamminer.connectors.replay import replay
from streamminer.model.errors import InputError
from streamminer.model.input_options import InputOptions
from tests.kafka.broker import free_ports
from tests.kafka.topics import Topic

TABLE = '''receipt,time,shop,item,quantity,price
2,2027-01-01 10:00:00.25,south,"say ""tea""",3,0.1
1,2027-01-01 09:00:00,north,gold,1,123456789012.123456
1,2027-01-01 09:00:00,north,refund,-1,2.5
'''


def send(path, address, reading=None, **options):
    reading = InputOptions.of(**reading or {})
    return replay([path], address, input_options=reading, kafka=KafkaOptions(), **options)


def test_a_table_goes_in_time_order_with_exact_money_and_its_keys(topics, tmp_path):
    (tmp_path / "sales.csv").write_text(TABLE)
    topic = topics.new()
    assert send(tmp_path / "sales.csv", topic.address, {"key_by": "shop"}) == 2
    first, second = topic.records()
    assert (first.key, second.key) == (b"north", b"south")
    assert b'"utility":123456789012.123456},{"item":"refund","utility":-2.5}' in first.value
    assert json.loads(second.value) == {
        "id": "2",
        "time": "2027-01-01T10:00:00.250000Z",
        "key": "south",
        "shop": "south",
        "items": [{"item": 'say "tea"', "utility": 0.3}],
    }


def test_json_lines_go_as_they_are_each_key_to_one_partition(topics, tmp_path):
    lines = [b'{"till":{"shop":%d},"items":["a"]}' % (row % 8) for row in range(40)]
    lines += [b'{"void":"1","till":{"shop":1}}', b"not JSON"]
    (tmp_path / "sales.jsonl").write_bytes(b"\r\n".join(lines))
    topic = Topic(topics, "made-by-replay")
    send(tmp_path / "sales.jsonl", topic.address, {"key_by": "till.shop"}, partitions=3)
    records = topic.records()
    assert sorted(record.value for record in records) == sorted(lines)
    assert len({(record.key, record.partition) for record in records}) == 9
    assert {record.partition for record in records} == {0, 1, 2}


def test_arrays_keep_the_order_of_transactions_and_voids(topics, tmp_path):
    messages = [{"id": str(row), "items": [{"item": "a", "utility": 1}]} for row in range(4)]
    messages.insert(2, {"void": "0"})
    (tmp_path / "sales.jsonl").write_text("\n".join(map(json.dumps, messages)))
    topic = topics.new()
    send(tmp_path / "sales.jsonl", topic.address, per_message=3)
    assert topic.documents() == [messages[:3], messages[3:]]


def test_a_rate_is_not_exceeded(topics, tmp_path):
    (tmp_path / "sales.jsonl").write_text('{"items":["a"]}\n' * 11)
    topic, start = topics.new(), time.monotonic()
    send(tmp_path / "sales.jsonl", topic.address, rate=20)
    assert time.monotonic() - start >= 0.5


def test_standard_input_is_forwarded_before_it_ends(topics, monkeypatch):
    topic, (reading, writing) = topics.new(), os.pipe()
    with io.TextIOWrapper(open(reading, "rb")) as pipe:
        monkeypatch.setattr("sys.stdin", pipe)
        sender = threading.Thread(target=send, args=["-", topic.address])
        sender.start()
        with open(writing, "wb", buffering=0) as feed:
            feed.write(b'{"items":["a"]}\n')
            assert topic.documents(1) == [{"items": ["a"]}]
        sender.join()


def test_a_message_too_large_for_the_topic_is_named_not_dropped(topics, tmp_path):
    (tmp_path / "sales.jsonl").write_text('{"items":["a"]}\n' + json.dumps({"items": ["b"] * 900}))
    topic = topics.new(configs={"max.message.bytes": "2000"})
    with pytest.raises(InputError, match=r"line 2 is .* max\.message\.bytes"):
        send(tmp_path / "sales.jsonl", topic.address)
    assert len(topic.records()) == 1


def test_a_broker_that_is_down_ends_it(tmp_path):
    (tmp_path / "sales.csv").write_text(TABLE)
    with pytest.raises(UnavailableError, match="cannot reach Kafka"):
        send(tmp_path / "sales.csv", f"kafka://127.0.0.1:{free_ports(1)[0]}/sales")
