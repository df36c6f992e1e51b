"""openapi.json, made from the same routes and types that serve the calls."""

from collections.abc import Sequence
from importlib import metadata
from typing import Any

import msgspec

from streamminer.web.documents import Announcement, Pulse
from streamminer.web.guard import OPEN_PATHS
from streamminer.web.responses import JSON, Problem
from streamminer.web.routes import Route

Schema = dict[str, Any]

_REFUSALS = (
    "400 wrong call or Host; 401 no valid token; 403 cross-origin; 404 no such snapshot; "
    "408 body too slow; 413 body too large; 429 busy, so retry; 503 not able to answer now."
)


def describe(routes: Sequence[Route], needs_token: bool) -> Schema:
    bodies = [route.takes for route in routes if route.method == "POST"]
    answers = [route.gives for route in routes if route.gives is not None]
    types = [Problem, Pulse, Announcement, *bodies, *answers]
    schemas, components = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )
    schema_of = dict(zip(types, schemas, strict=True))
    return {
        "openapi": "3.1.0",
        "info": {"title": "streamminer", "version": _version()},
        "paths": {
            route.path: {route.method.lower(): _operation(route, schema_of, needs_token)}
            for route in routes
        },
        "components": {
            "schemas": _with_numeric_amounts(components),
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(route: Route, schema_of: dict[Any, Schema], needs_token: bool) -> Schema:
    content = {} if route.gives is None else {JSON: {"schema": schema_of[route.gives]}}
    if route.text is not None:
        content[route.text.partition(";")[0]] = {"schema": {"type": "string"}}
    refused = {"description": _REFUSALS, "content": {JSON: {"schema": schema_of[Problem]}}}
    operation: Schema = {
        "operationId": route.path.strip("/").removesuffix(".json") or "dashboard",
        "summary": route.summary,
        "security": [{"token": []}] if needs_token and route.path not in OPEN_PATHS else [],
        "responses": {
            "200": {"description": route.summary, "content": content},
            "default": refused,
        },
    }
    if route.method == "POST":
        body = {JSON: {"schema": schema_of[route.takes]}}
        operation["requestBody"] = {"required": True, "content": body}
    elif route.takes is not None:
        fields = msgspec.json.schema(route.takes)["$defs"][route.takes.__name__]["properties"]
        operation["parameters"] = [
            {"name": name, "in": "query", "schema": schema} for name, schema in fields.items()
        ]
    return operation


def _with_numeric_amounts(schema: Any) -> Any:
    """msgspec would send a decimal as a string; this API sends its exact digits as a number."""
    if isinstance(schema, list):
        return [_with_numeric_amounts(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    if schema.get("format") == "decimal":
        return schema | {"type": "number"}
    return {name: _with_numeric_amounts(part) for name, part in schema.items()}


def _version() -> str:
    try:
        return metadata.version("streamminer")
    except metadata.PackageNotFoundError:
        return "unreleased"
