"""What each endpoint takes: the parameters of a GET, or the JSON body of a POST."""

import asyncio
from decimal import Decimal
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from starlette.exceptions import HTTPException
from starlette.requests import Request

from streamminer.model.errors import InputError
from streamminer.model.money import MAX_UNITS
from streamminer.model.options import build_options
from streamminer.model.query import Query

MAX_BODY_BYTES = 2**20
BODY_SECONDS = 10
MAX_PAGE = 1000

_DECODER = msgspec.json.Decoder(dict[str, Any], float_hook=Decimal)
_ITEM_LISTS = ("items", "with_items", "without_items")

Key = Annotated[str | None, Meta(description="A store or site; by default the whole stream.")]
Items = Annotated[tuple[str, ...], Meta(min_length=1)]
Positive = Annotated[int, Meta(ge=1, le=MAX_UNITS)]
Limit = Annotated[int, Meta(ge=1, le=MAX_PAGE)]
Bundles = Annotated[bool, Meta(description="Only itemsets of two or more items, seen twice.")]
Time = Annotated[int | str | None, Meta(description="Mine stored history: an ISO 8601 time.")]


class Series(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: Annotated[str | None, Meta(description="A named query; by default the first.")] = None
    key: Key = None


class Stored(Series, frozen=True, kw_only=True):
    sequence: Annotated[Positive | None, Meta(description="By default the latest.")] = None


class Kept(Stored, frozen=True, kw_only=True):
    answer: Annotated[str | None, Meta(description="Instead, an id from POST /answers.")] = None


class SnapshotRequest(Kept, frozen=True, kw_only=True):
    format: Literal["json", "csv"] = "json"


class PageRequest(Kept, frozen=True, kw_only=True):
    bundles: Bundles = False
    search: Annotated[str, Meta(description="Part of an item's name or label, in any case.")] = ""
    offset: Annotated[int, Meta(ge=0, le=MAX_UNITS)] = 0
    limit: Limit = 25


class ChangesRequest(Stored, frozen=True, kw_only=True):
    bundles: Bundles = False


class RejectsRequest(Struct, frozen=True, forbid_unknown_fields=True):
    limit: Annotated[int, Meta(ge=1, le=100)] = 20


class QueryRequest(Query, frozen=True, kw_only=True):
    """A query, and the transactions to ask it of."""

    key: Key = None
    since: Time = None
    until: Time = None

    def query(self) -> Query:
        return Query(**{name: getattr(self, name) for name in Query.__struct_fields__})


class ExplainRequest(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    items: Items
    key: Key = None


class SuggestRequest(ExplainRequest, frozen=True, kw_only=True):
    top: Limit = 10
    by: Literal["utility", "confidence"] = "utility"
    min_support: Positive = 1


async def read_request(request: Request, kind: type[Struct]) -> Struct:
    if request.method != "POST":
        given = {name: text or None for name, text in request.query_params.items()}
        return build_options(kind, given)
    if request.query_params:
        raise InputError("a POST takes its options in the JSON body, not in the address")
    try:
        values = _DECODER.decode(await _read_body(request) or b"{}")
    except (msgspec.DecodeError, UnicodeError, RecursionError, ArithmeticError) as error:
        raise InputError(f'the body must be a JSON object, like {{"top": 10}}: {error}') from None
    return build_options(kind, {name: _spelled(name, value) for name, value in values.items()})


async def _read_body(request: Request) -> bytearray:
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise HTTPException(413, f"a body may have at most {MAX_BODY_BYTES:,} bytes")
    except TimeoutError:
        raise HTTPException(408, f"the body did not arrive in {BODY_SECONDS} s") from None
    return body


def _spelled(option: str, value: Any) -> Any:
    """Items and keys that are codes may come as numbers, and one item need not be in a list."""
    if option in _ITEM_LISTS and value is not None:
        return [_name(item) for item in (value if isinstance(value, list) else [value])]
    return _name(value) if option == "key" else value


def _name(value: Any) -> Any:
    return str(value) if type(value) is int else value
