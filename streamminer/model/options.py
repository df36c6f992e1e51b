"""Turns users' values into a struct of options. It loads nothing heavy, for `--help`."""

import difflib
from collections.abc import Iterable, Mapping
from decimal import Decimal
from os import PathLike
from typing import Any, TypeVar

import msgspec

from streamminer.model.errors import InputError

Options = TypeVar("Options", bound=msgspec.Struct)


def about(description: str, metavar: str) -> msgspec.Meta:
    """An option's help text, and what `--help` calls its value."""
    return msgspec.Meta(description=description, extra={"metavar": metavar})


def build_options(kind: type[Options], values: Mapping[str, Any]) -> Options:
    """A value of None leaves the default. Text is read as the type that the option has."""
    refuse_unknown(values, kind.__struct_fields__)
    given = {name: _plain(value) for name, value in values.items() if value is not None}
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        if isinstance(error.__cause__, InputError):
            raise error.__cause__ from None
        cause, _, name = str(error).partition(" - at `$.")
        raise InputError(f"{name.rstrip('`')}: {cause}" if name else cause) from None


def refuse_unknown(names: Iterable[str], known: Iterable[str]) -> None:
    known = list(known)
    for name in names:
        if name not in known:
            near = difflib.get_close_matches(name, known, n=1)
            hint = f"; did you mean {near[0]!r}?" if near else ""
            raise InputError(f"unknown option {name!r}{hint}")


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal | PathLike):
        return str(value)
    is_numpy_scalar = type(value).__module__ == "numpy" and not value.shape
    return value.item() if is_numpy_scalar else value
