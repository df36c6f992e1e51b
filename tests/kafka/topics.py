"""Topics, written and read with the plain client, so that tests do not trust the product's."""

import json
import time
import uuid
from contextlib import closing, suppress

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ACLResourcePatternType,
    ResourcePattern,
    ResourceType,
)
from kafka.errors import RetriableError

from tests.kafka.broker import GUEST


def eventually(check, seconds=60):
    """Wait for `check()` to be true, and give its value."""
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(0.05)
    return found


def allow(topics, kind, prefix, *operations):
    pattern = ResourcePattern(ResourceType[kind], prefix, ACLResourcePatternType.PREFIXED)
    grants = [
        ACL(f"User:{GUEST}", "*", ACLOperation[operation], ACLPermissionType.ALLOW, pattern)
        for operation in operations
    ]
    with topics.admin() as admin:
        assert not admin.create_acls(grants)["failed"]


class Topics:
    def __init__(self, broker):
        self.broker = broker
        self.settings = {"bootstrap_servers": broker.servers, "retry_backoff_ms": 20}

    def admin(self):
        return KafkaAdminClient(**self.settings)

    def committed(self, group):
        """The sum of a group's offsets."""
        with self.admin() as admin, suppress(RetriableError):
            return sum(found.offset for found in admin.list_group_offsets(group)[group].values())
        return 0

    def producer(self, **settings):
        return KafkaProducer(**self.settings, **settings)

    def new(self, partitions=1, configs=None, name=None):
        name = name or f"t-{uuid.uuid4().hex[:12]}"
        with self.admin() as admin:
            admin.create_topics({name: {"num_partitions": partitions, "configs": configs or {}}})
            admin.wait_for_topics([name])
        return Topic(self, name)


class Topic:
    def __init__(self, topics, name):
        self.topics, self.name, self.address = topics, name, topics.broker.address(name)

    def send(self, messages, partition=0, **settings):
        """`partition` may be a function of the message."""
        settings = {"linger_ms": 5, "batch_size": 1 << 18} | settings
        with self.topics.producer(**settings) as producer:
            sent = [
                producer.send(
                    self.name,
                    json.dumps(message).encode() if isinstance(message, dict | list) else message,
                    key=b"k",
                    partition=partition(message) if callable(partition) else partition,
                )
                for message in messages
            ]
            for future in sent:
                future.get(60)

    def records(self):
        """All that is committed, one partition after another."""
        settings = {"isolation_level": "read_committed", "fetch_max_wait_ms": 20}
        with self.topics.admin() as admin:
            count = len(admin.describe_topics([self.name])[0]["partitions"])
        with closing(KafkaConsumer(**self.topics.settings, **settings)) as consumer:
            places = [TopicPartition(self.name, partition) for partition in range(count)]
            consumer.assign(places)
            consumer.seek_to_beginning()
            ends, found = consumer.end_offsets(places), []
            while any(consumer.position(place) < ends[place] for place in places):
                found += [record for some in consumer.poll(20).values() for record in some]
        return sorted(found, key=lambda record: (record.partition, record.offset))

    def documents(self, at_least=0, seconds=20):
        """It waits a while for `at_least`: a commit's markers are written after it returns."""
        deadline = time.monotonic() + seconds
        while True:
            found = [json.loads(record.value) for record in self.records() if record.value]
            if len(found) >= at_least or time.monotonic() > deadline:
                return found
            time.sleep(0.1)

    def add_partitions(self, total):
        with self.topics.admin() as admin:
            admin.create_partitions({self.name: total})
            eventually(lambda: len(admin.describe_topics([self.name])[0]["partitions"]) == total)

    def age_out(self, before, partition=0):
        with self.topics.admin() as admin:
            admin.delete_records({TopicPartition(self.name, partition): before})

    def recreate(self):
        with self.topics.admin() as admin:
            admin.delete_topics([self.name])
            eventually(lambda: self.name not in admin.list_topics())
        self.topics.new(name=self.name)
