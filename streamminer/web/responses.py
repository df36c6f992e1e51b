"""JSON answers and refusals."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from starlette.responses import Response

from streamminer.formats.writing.values import encode_value

JSON = "application/json"
CSV = "text/csv"


class Problem(Struct):
    """Why a call was refused, in one line."""

    error: str


def json_response(
    value: Any, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    return Response(encode_value(value, "json"), status, headers, JSON)


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return json_response(Problem(message), status, headers)
