"""Reads the option structs, so that each option is defined once for flags, files and variables."""

import functools
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import msgspec

from streamminer.model.errors import InputError

VARIABLE_PREFIX = "STREAMMINER_"

_FLAGS = {"with_items": "--with", "without_items": "--without"}
_EXPECTED = {bool: "true or false", int: "a whole number", float: "a number"}


@dataclass(frozen=True)
class Option:
    name: str
    description: str
    default: Any
    type: Any
    """Of one value: bool, int, float, str or a Literal."""
    repeatable: bool
    secret: bool
    metavar: str | None

    @property
    def flag(self) -> str:
        return _FLAGS.get(self.name, f"--{self.name.replace('_', '-')}")

    @property
    def variable(self) -> str:
        return VARIABLE_PREFIX + self.name.upper()

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.type)

    def read(self, given: Any, origin: str) -> Any:
        """The value that a flag, variable or config key gives. `origin` says which, for errors."""
        if self.repeatable:
            values = given if isinstance(given, list) else [given]
            return tuple(self._read_one(value, origin) for value in values)
        return self._read_one(given, origin)

    def _read_one(self, given: Any, origin: str) -> Any:
        if isinstance(given, list | dict):
            raise InputError(f"{origin} takes one value")
        try:
            if isinstance(given, bool) and self.type is not bool:
                raise ValueError
            if self.type in (int, float):
                return self.type(str(given))
            return msgspec.convert(str(given), self.type, strict=False)
        except (ValueError, msgspec.ValidationError):
            expected = _EXPECTED.get(self.type) or " or ".join(self.choices) or "text"
            raise InputError(f"{origin} must be {expected}: {given!r}") from None


@functools.cache
def options_of(kind: type[msgspec.Struct]) -> dict[str, Option]:
    return {field.name: _option(field) for field in msgspec.structs.fields(kind)}


def _option(field: msgspec.structs.FieldInfo) -> Option:
    hint, meta = get_args(field.type)
    members = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    members = tuple(member for member in members if member is not NoneType)
    # Text is handed on as typed wherever the option takes text, so that amounts stay exact.
    one = str if str in members else members[-1]
    repeatable = get_origin(one) is tuple
    one = get_args(one)[0] if repeatable else one
    assert one in (bool, int, float, str) or get_origin(one) is Literal, field.name
    extra = meta.extra or {}
    secret, metavar = extra.get("secret", False), extra.get("metavar")
    return Option(field.name, meta.description, field.default, one, repeatable, secret, metavar)
