import json

import msgpack
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamminer.formats.reading.decoded import Void
from streamminer.formats.reading.messages import MessageDecoder
from streamminer.formats.reading.reader import Reader
from streamminer.model.errors import InputError
from streamminer.model.input_options import MAX_MESSAGE_BYTES, InputOptions
from tests.input.reading import baskets, read, times

SALE = {
    "id": "r-1",
    "time": "2027-01-02T09:15:00Z",
    "key": "s-12",
    "items": [{"item": "coffee", "quantity": 2, "price": 3.4}, {"item": 7, "utility": 1.15}],
}
WORTH = {"coffee": "6.8", "7": "1.15"}


def as_json(message):
    return json.dumps(message).encode()


def decode(messages, **options):
    return MessageDecoder(InputOptions.of(**options)).decode(messages)


@pytest.mark.parametrize("encode", [as_json, msgpack.packb, dict])
@pytest.mark.parametrize("extra", [{}, {"till": {"number": 3}}])
def test_a_transaction(encode, extra):
    batch = decode([encode(SALE | extra)]).batch
    assert (baskets(batch), times(batch)) == ([WORTH], [SALE["time"]])
    assert (batch.ids[0], batch.keys[0]) == ("r-1", "s-12")


def test_names_and_quantities_are_worth_1_a_unit():
    messages = [
        {"items": ["a", 7, "7"]},
        {"items": {"a": 2.5}},
        b'["a"]',
        {"items": []},
        None,
        b" ",
    ]
    decoded = decode(messages)
    assert baskets(decoded.batch) == [{"a": "1", "7": "2"}, {"a": "2.5"}, {"a": "1"}]
    assert not decoded.rejects


@pytest.mark.parametrize("encode", [as_json, msgpack.packb])
def test_of_an_array_only_the_bad_transaction_is_set_aside(encode):
    void = {"void": "r-1", "key": "s-12"}
    decoded = decode([encode(SALE), encode([SALE, {"items": 3}, void, SALE])])
    assert decoded.origins.tolist() == [0, 1, 1]
    assert list(decoded.payloads) == [encode(SALE)] * 3
    assert decoded.voids == [Void(2, "r-1", "s-12", 1)]
    assert [(r.message, r.payload) for r in decoded.rejects] == [(1, encode({"items": 3}))]


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (b'{"items": [', "not valid JSON"),
        (b"\x81\xa5items", "not valid JSON or MessagePack"),
        (b'{"items": ["\xff"]}', "UTF-8"),
        (b"42", "expected a transaction"),
        ({"id": 1}, "no 'items'"),
        ({"void": " "}, "blank"),
        (SALE | {"date": "2027-01-02", "time": 915}, "'2027-01-02 915'"),
        ({"items": None}, "no 'items'"),
        ({"items": ["a"]}, "'a' has no price"),
        ({"items": [{"item": " ", "price": 1}]}, "no name"),
        ({"items": [{"item": "\ud800", "price": 1}]}, "Unicode"),
        ({"items": [{"item": "a", "price": float("nan")}]}, "items[0].price"),
        ({"items": [{"item": "a", "price": True}]}, "items[0].price"),
        ({"items": [{"item": "a", "price": 1, "quantity": None}]}, "items[0].quantity"),
        ({"items": [{"item": "a", "price": 1e18}]}, "--decimals"),
        ({"receipt": 1, "item": "a", "price": 1}, "--events"),
        (SALE | {"time": "soon"}, "'soon'"),
        (SALE | {"id": "x" * 1001}, "1,000 characters"),
        ({"items": [{"item": "x" * 1001, "price": 1}]}, "1,000 characters"),
        (as_json({"items": ["a"] * 100_001}), "100,000 items"),
        (b"{" + b" " * MAX_MESSAGE_BYTES, "16 MiB"),
        (b'{"items": [], "x":' + b"[" * 40 + b"]" * 40 + b"}", "32 levels"),
        (b"[" * 100_000, "32 levels"),
        (b"\x81\xa1x" * 100_000, "32 levels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_message_is_set_aside_and_spoils_no_other(message, cause):
    decoded = decode([SALE, message, SALE])
    assert (baskets(decoded.batch), decoded.origins.tolist()) == ([WORTH, WORTH], [0, 2])
    ((number, reason, payload),) = decoded.rejects
    assert (number, payload) == (1, message)
    assert cause in reason


_NAMES = st.sampled_from(
    ["items", "item", "price", "Qty", "id", "time", "date", "void", "key", "a"]
)
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_NAMES, inner, max_size=4),
    max_leaves=8,
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.dictionaries(_NAMES, _VALUES, max_size=4),
    st.sampled_from([{}, {"events": True}, {"item": "a.a"}]),
)
def test_any_message_has_at_most_one_outcome_and_never_raises(message, options):
    for encode in (dict, as_json, msgpack.packb):
        decoded = decode([encode(message)], **options)
        assert len(decoded.batch) + len(decoded.voids) + len(decoded.rejects) <= 1


def test_once_a_source_has_prices_a_line_needs_one():
    decoder = MessageDecoder(InputOptions())
    assert not decoder.decode([SALE]).rejects
    restarted = MessageDecoder(InputOptions(), priced=decoder.priced)
    assert len(restarted.decode([{"items": ["a"]}]).rejects) == 1


def test_in_a_file_that_holds_for_lines_before_the_first_price(save):
    path = save(b'{"items": ["a"]}\n' * 6000 + as_json(SALE), "a.jsonl")
    with pytest.raises(InputError, match=r"line 1: 'a' has no price.*6,000 bad rows"):
        read(path)


@pytest.mark.parametrize("prefix", ["", "order.lines.", "order.lines[]."])
def test_options_name_nested_fields(prefix):
    line = {"product": {"sku": "a"}, "n": 2, "cost": {"net": "1.50"}, "price": 99}
    order = {"no": 5, "lines": [line]}
    message = {"order": order, "at": {"day": "2027-01-02", "clock": "09:15"}, "site": {"id": 3}}
    batch = decode(
        [as_json(message if prefix else message | order)],
        transaction=["at.day", "order.no"],
        item="order.lines.product.sku" if prefix else "product.sku",
        quantity=f"{prefix}n",
        price=f"{prefix}cost.net",
        time=["at.day", "at.clock"],
        key_by="site.id",
    ).batch
    assert (baskets(batch), times(batch)) == ([{"a": "3"}], [SALE["time"]])
    assert (batch.ids[0], batch.keys[0]) == ("2027-01-02/5", "3")


def test_usual_field_names_are_not_overlooked():
    message = {"Timestamp": 1798881300, "Lines": [{"SKU": "a", "qty": 2, "unitPrice": 1.5}]}
    batch = decode([as_json(message)]).batch
    assert (baskets(batch), times(batch)) == ([{"a": "3"}], [SALE["time"]])


def test_an_event_is_a_row_whose_id_is_its_receipt():
    clicks = [{"visitor": "v", "page": "/a", "ts": 5}, {"page": "/b"}, {"void": "v"}]
    decoded = decode(clicks, events=True)
    assert (baskets(decoded.batch), list(decoded.batch.ids)) == ([{"/a": "1"}], ["v"])
    assert "--transaction" in decoded.rejects[0].reason
    assert decoded.voids == [Void(1, "v", None, 2)]


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + as_json(SALE) + b"\r\n\r\n" + as_json(SALE),
        as_json([SALE]) + b"\n" + as_json([SALE]),
        json.dumps([SALE, SALE], indent=2),
    ],
    ids=["windows", "arrays", "document"],
)
def test_json_files(save, content):
    assert baskets(read(save(content, "sales"))) == [WORTH, WORTH]


@pytest.mark.parametrize("option", ["key_by", "time", "transaction"])
def test_a_field_that_no_message_of_a_file_has_is_a_wrong_name(save, option):
    with pytest.raises(InputError, match="no message has the field 'shop'"):
        read(save(as_json(SALE), "a.jsonl"), **{option: "shop"})


def test_voids_keep_their_place_in_a_long_list():
    decoded = Reader(InputOptions()).read([SALE] * 5001 + [{"void": 1}, SALE])
    assert decoded.voids == [Void(5001, "1", None, 5001)]
    assert decoded.origins[-1] == 5002


def test_names_that_differ_only_in_letter_case_are_pointed_out(save):
    notes = []
    read(save(b'{"items": ["tea", "Tea"]}', "a.jsonl"), notes.append)
    assert "'tea' and 'Tea'" in notes[0]
