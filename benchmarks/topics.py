"""The tests' Kafka broker, and topics of simulated baskets on it."""

from contextlib import closing

import msgspec
from kafka import KafkaConsumer, KafkaProducer, TopicPartition

from benchmarks.bench import MissingError
from tests.kafka.broker import Broker, missing_tools


def broker():
    if reason := missing_tools():
        raise MissingError(reason)
    return Broker()


def send(broker, topic, messages):
    with closing(KafkaProducer(bootstrap_servers=broker.servers, linger_ms=20)) as producer:
        for count, message in enumerate(messages, 1):
            producer.send(topic, msgspec.json.encode(message))
            if count % 2000 == 0:
                producer.flush()
        producer.flush()


def consumer(broker, topic):
    """At the start of the topic's one partition."""
    client = KafkaConsumer(
        bootstrap_servers=broker.servers,
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        isolation_level="read_committed",
        max_poll_records=10_000,
    )
    client.assign([TopicPartition(topic, 0)])
    return closing(client)
