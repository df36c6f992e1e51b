"""A decoder that has learnt shapes gives what a new one gives."""

import json
import random

import msgpack
import pytest

from streamminer.formats.reading.message_fields import Reshaper
from streamminer.formats.reading.messages import MessageDecoder
from streamminer.model.input_options import InputOptions
from tests.input.reading import baskets, times

LINE = {"product": {"sku": "a", "tags": ["x"]}, "qty": 2, "net": "1.50"}
OFFER = LINE | {"offer": "two for one", "name": "Tea", "total": 2}
ORDER = {"no": 5, "day": "2027-01-02", "at": "09:15", "site": {"id": 3}, "cart": [LINE, OFFER]}
FEEDS = {
    "nested": (ORDER, {"transaction": "no", "item": "cart.product.sku", "price": "net"}),
    "parts": (
        ORDER,
        {
            "transaction": ["day", "no"],
            "time": ["day", "at"],
            "key_by": "site.id",
            "item": "product.sku",
            "utility": "net",
        },
    ),
    "events": ({"receipt": "r", "ts": 5, "sku": "a", "qty": 2, "price": 1.5}, {"events": True}),
    "extra": ({"id": "r", "key": None, "till": 1, "items": [{"item": "a", "price": 2}]}, {}),
    "names": ({"id": 7, "till": {"number": 1}, "items": ["a", "b"]}, {}),
}
ODD = [None, True, "", " b ", "007", 7, 7.0, 0.0000005, 1e20, [], ["a"], {}, {"item": "z"}, "10:00"]


def changed(value, chance):
    if chance.random() < 0.04:
        return chance.choice(ODD)
    if isinstance(value, list):
        return [changed(each, chance) for each in value]
    if not isinstance(value, dict):
        return value
    more = {chance.choice(["void", "price", "time"]): chance.choice(ODD)}
    fields = value | more if chance.random() < 0.04 else value
    return {name: changed(each, chance) for name, each in fields.items() if chance.random() > 0.02}


def outcomes(decoded, count):
    batch, found = decoded.batch, [None] * count
    ids, keys = ([None] * len(batch) if each is None else each for each in (batch.ids, batch.keys))
    for message, *row in zip(decoded.origins, baskets(batch), times(batch), ids, keys, strict=True):
        found[message] = row
    for void in decoded.voids:
        found[void.message] = (void.id, void.key)
    for reject in decoded.rejects:
        found[reject.message] = reject.reason
    return found


@pytest.mark.parametrize("encode", [lambda each: json.dumps(each).encode(), msgpack.packb, dict])
@pytest.mark.parametrize("feed", FEEDS)
def test_learning_changes_no_outcome(feed, encode):
    model, options = FEEDS[feed]
    options, chance = InputOptions.of(**options), random.Random(feed)
    variants = [model, *(changed(model, chance) for _ in range(120))]
    messages = [encode(each) for each in variants if isinstance(each, dict)]
    decoder = MessageDecoder(options)
    together = outcomes(decoder.decode(messages), len(messages))
    alone = [MessageDecoder(options, priced=decoder.priced).decode([each]) for each in messages]
    assert together == [outcomes(each, 1)[0] for each in alone]


@pytest.mark.parametrize("feed", FEEDS)
def test_only_the_first_message_of_a_shape_is_reshaped(feed, monkeypatch):
    model, options = FEEDS[feed]
    decoder, messages = MessageDecoder(InputOptions.of(**options)), [json.dumps(model).encode()] * 3
    (expected,) = outcomes(decoder.decode(messages[:1]), 1)
    monkeypatch.delattr(Reshaper, "reshape")
    assert outcomes(decoder.decode(messages), 3) == [expected] * 3
    assert isinstance(expected, list)
