"""Questions about a topic, put to the admin client."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from kafka import TopicPartition, errors
from kafka.admin import ConfigResource

from streamminer.connectors.kafka.connection import MAX_RECORD_BYTES

EARLIEST, LATEST = -2, -1
_DEFAULT_MESSAGE_BYTES = 1 << 20


class Description(NamedTuple):
    id: str
    """It differs once the topic has been deleted and made again."""
    partitions: range


class Rules(NamedTuple):
    max_message_bytes: int
    compacted: bool
    retention_ms: int | None
    """None if records are kept for ever, or we may not ask."""
    known: bool
    """False without the DescribeConfigs permission: the rest is then Kafka's defaults."""


def describe(admin: Any, name: str) -> Description | None:
    """None if there is no such topic."""
    [topic] = admin.describe_topics([name])
    failure = errors.for_code(topic["error_code"])
    if failure is errors.UnknownTopicOrPartitionError:
        return None
    if failure is not errors.NoError:
        raise failure(f"topic {name}")
    return Description(str(topic.get("topic_id")), range(len(topic["partitions"])))


def describe_or_create(
    admin: Any, name: str, partitions: int = 1, configs: dict[str, str] | None = None
) -> Description:
    while (found := describe(admin, name)) is None:
        try:
            admin.create_topics({name: {"num_partitions": partitions, "configs": configs or {}}})
        except errors.TopicAlreadyExistsError:
            pass
        except errors.AuthorizationError as error:
            raise type(error)(f"topic {name} does not exist and may not be created") from None
        admin.wait_for_topics([name])
    return found


def identity_of(admin: Any, name: str, found: Description) -> dict[str, str]:
    return {"topic": name, "id": found.id, "cluster": admin.describe_cluster()["cluster_id"]}


def offsets_at(admin: Any, name: str, partitions: Iterable[int], when: int) -> dict[int, int]:
    """`when` is EARLIEST, LATEST (which stops at any open transaction) or Unix milliseconds."""
    asked = {TopicPartition(name, partition): when for partition in partitions}
    found = admin.list_partition_offsets(asked, "read_committed")
    return {place.partition: found[place].offset for place in asked}


def polls_to_end(admin: Any, consumer: Any, place: TopicPartition) -> Iterator[list[Any]]:
    """From the consumer's position, all that is written so far and turns out to be committed."""
    end = admin.list_partition_offsets({place: LATEST}, "read_uncommitted")[place].offset
    while consumer.position(place) < end:
        yield consumer.poll(20, 10_000).get(place, [])


def rules_of(admin: Any, name: str) -> Rules:
    described = admin.describe_configs([ConfigResource("TOPIC", name)], config_filter="all")
    configs = {key: config["value"] for key, config in described["topic"][name].items()}
    policy = configs.get("cleanup.policy", "")
    retention = int(configs["retention.ms"]) if "delete" in policy else -1
    limit = min(int(configs.get("max.message.bytes", _DEFAULT_MESSAGE_BYTES)), MAX_RECORD_BYTES)
    return Rules(limit, "compact" in policy, None if retention < 0 else retention, bool(configs))
