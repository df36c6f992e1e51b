import json
import random

import pytest

from streamminer.formats.writing.parts import join_parts, split_message
from streamminer.formats.writing.snapshots import encode_snapshot
from streamminer.model.errors import InputError
from tests.answers.samples import paper_snapshot, random_rows, snapshot_of


@pytest.mark.parametrize("encoding", ["json", "msgpack"])
@pytest.mark.parametrize("limit", [320, 321, 1000, 70_000])
def test_shuffled_parts_of_several_messages_join(encoding, limit):
    snapshots = [snapshot_of(random_rows(1)), snapshot_of([({"é" * 50_000: 1}, 1)])]
    messages = [encode_snapshot(snapshot, encoding) for snapshot in [*snapshots, paper_snapshot()]]
    parts = [part for message in messages for part in split_message(message, limit)]
    assert len(parts) > len(messages)
    assert max(map(len, parts)) <= limit
    random.Random(limit).shuffle(parts)
    assert sorted(join_parts(parts)) == sorted(messages)


def test_a_message_that_fits_is_left_alone():
    message = encode_snapshot(paper_snapshot())
    assert split_message(message, len(message)) == [message]


def test_missing_repeated_and_damaged_parts():
    message = encode_snapshot(snapshot_of(random_rows(1)))
    parts = split_message(message, 1000)
    assert list(join_parts(parts[1:])) == []
    assert list(join_parts(parts[:2] + parts)) == [message]
    damaged = json.dumps(json.loads(parts[0]) | {"data": "AAAA"}).encode()
    with pytest.raises(InputError, match="checksum"):
        list(join_parts([damaged, *parts[1:]]))
    with pytest.raises(InputError, match="too low"):
        split_message(message, 100)
