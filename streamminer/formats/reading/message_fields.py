"""Rewrites a message in the user's own shape as a transaction in ours."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from streamminer.formats.reading import roles
from streamminer.formats.reading.faults import quote
from streamminer.model.errors import InputError
from streamminer.model.input_options import MAX_NESTING, InputOptions

_LINE_ROLES = ("item", "quantity", "price", "utility")
_LINE_FIELDS = frozenset(_LINE_ROLES)
_LISTS = (list, tuple, set, frozenset)
_MAPS = (dict, Mapping)  # The first is much quicker to test for.
_NESTED = (dict, *_LISTS)
_NOT_SPELLED = (str, bool, bytes, np.ndarray, *_NESTED)
_FLAGS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y"), True),
    **dict.fromkeys(("0", "false", "f", "no", "n", ""), False),
}
_ABSENT: Any = object()
Fields = Mapping[Any, Any]
TOO_DEEP = f"nested deeper than the limit of {MAX_NESTING} levels"


class Located(NamedTuple):
    """The values of a message, by the part that they play."""

    items: Any
    id_parts: list[Any]
    time_parts: list[Any]
    key: Any
    are_ours: bool
    """Whether its lines were in our shape already."""
    is_event: bool


class Reshaper:
    def __init__(self, options: InputOptions) -> None:
        self._options = options
        self._line_paths = {
            role: path.replace("[]", "") for role in _LINE_ROLES if (path := getattr(options, role))
        }
        own_names = {"transaction": ("id",), "time": ("time",), "key_by": "key"}
        self.is_needed = (
            options.events
            or any(path != role or role == "utility" for role, path in self._line_paths.items())
            or any(getattr(options, name) not in (own, (), None) for name, own in own_names.items())
        )
        """False if messages that look like our own can be taken as they are."""

    def reshape(self, message: Any, *, is_decoded: bool) -> dict[str, Any]:
        """`is_decoded` says that it came from bytes, and so holds only built-in types."""
        if isinstance(message, _LISTS):
            message = {"items": message}
        if not isinstance(message, _MAPS):
            raise InputError(f"expected a transaction with items, not {quote(message)}")
        if (void := self.voided(message)) is not None:
            return {"void": void, "key": self._key(message)}
        items, id_parts, time_parts, key, *_ = self.locate(message, is_decoded=is_decoded)
        if items is None:
            raise InputError("it has no 'items'")
        return {"items": items, "id": join_id(id_parts), "time": join_time(time_parts), "key": key}

    def voided(self, message: Fields) -> Any:
        """The id to void, or None. Beside items, tills use `void` as a flag."""
        void = _plain(_get(message, "void", None))
        if void is None or void is False:
            return None
        flag = _FLAGS.get(str(void).strip().casefold())
        if flag is None or (self._find_lines(message)[1] is _ABSENT and not self._is_line(message)):
            return _text(void)
        if flag:
            raise InputError('it is marked as void; to take a sale out, send {"void": ID}')
        return None

    def locate(self, message: Fields, *, is_decoded: bool) -> Located:
        prefix, lines = self._find_lines(message)
        is_plain = is_decoded and not self._line_paths and type(lines) is list
        are_ours = is_plain and all(map(_is_our_line, lines))
        if self._options.events and isinstance(lines, _NESTED) and len(lines) > 1:
            raise InputError("it has several items, but with --events each message is one")
        items = lines if are_ours else self._items(message, prefix, lines)
        times, id_parts = self._time_parts(message), self._id_parts(message)
        key = self._key(message)
        return Located(items, id_parts, times, key, are_ours, self._options.events)

    def _key(self, message: Fields) -> Any:
        return _text(_get(message, self._options.key_by or "key", None))

    def _time_parts(self, message: Fields) -> list[Any]:
        named = self._options.time
        paths = named or _usual_time(tuple(message))
        parts = [_plain(part) for path in paths if (part := _get(message, path, None)) is not None]
        # A date without the time of day that was named would pass for midnight.
        filled = sum(not isinstance(part, str) or part != "" for part in parts)
        return [] if filled < len(named) else parts

    def _id_parts(self, message: Fields) -> list[Any]:
        options = self._options
        paths = options.transaction
        if options.events and not paths:
            paths = (_usual(tuple(message), "transaction") or "id",)
        parts = [_text(_get(message, path, None)) for path in paths or ("id",)]
        if options.events and (None in parts or "" in parts):
            raise InputError(f"it has no {' and '.join(map(quote, paths))}; see --transaction")
        return [] if None in parts else parts

    def _is_line(self, message: Fields) -> bool:
        path = self._line_paths.get("item") or _usual(tuple(message), "item")
        return path is not None and _get(message, path, None) is not None

    def _items(self, message: Fields, prefix: str, lines: Any) -> Any:
        if lines is _ABSENT:
            line = self._line(message, "")
            if not self._options.events:
                raise InputError("it is one line item; give --events to group them into baskets")
            return [line]
        if isinstance(lines, _MAPS):
            return {str(_text(item)): _plain(quantity) for item, quantity in lines.items()}
        if not isinstance(lines, _LISTS):
            return lines.tolist() if isinstance(lines, np.ndarray) else lines
        return [self._line(x, prefix) if isinstance(x, _MAPS) else _text(x) for x in lines]

    def _find_lines(self, message: Fields) -> tuple[str, Any]:
        """The path of the message's list of lines, with its final dot, and that list."""
        path = self._line_paths.get("item")
        steps = path.split(".") if path else []
        for depth in range(1, len(steps) + 1):
            prefix = ".".join(steps[:depth])
            if isinstance(found := _get(message, prefix), _LISTS):
                return f"{prefix}.", found
        if path and _get(message, path) is not _ABSENT:
            return "", _ABSENT
        if (found := _get(message, "items")) is not _ABSENT or self._options.events:
            return "items.", found
        lists = [
            (f"{name}.", value)
            for name, value in message.items()
            if isinstance(value, _LISTS) and any(isinstance(line, Mapping) for line in value)
        ]
        return lists[0] if len(lists) == 1 else ("", _ABSENT)

    def _line(self, fields: Fields, prefix: str) -> dict[str, Any]:
        paths = _line_paths(
            tuple(fields), tuple(self._line_paths.items()), prefix, bool(self._options.profits)
        )
        line = {}
        for role, path in paths:
            value = fields[path] if path in fields else _get(fields, path)
            if value is not _ABSENT:
                line[role] = _text(value) if role == "item" else _plain(value)
            elif role != "price" or not self._options.profits:
                raise InputError(f"it has no {quote(path)} for the {role}")
        return line


def join_id(parts: Sequence[Any]) -> Any:
    return "/".join(map(str, parts)) if len(parts) > 1 else next(iter(parts), None)


def join_time(parts: Sequence[Any]) -> Any:
    if len(parts) > 1 and len(last := str(parts[-1])) > 8 and ":" not in last[:3]:
        return parts[-1]  # A full time needs no date beside it.
    return " ".join(map(str, parts)) if len(parts) > 1 else next(iter(parts), None)


def _is_our_line(line: Any) -> bool:
    return type(line) is dict and "item" in line and line.keys() <= _LINE_FIELDS


@functools.lru_cache(maxsize=1024)
def _line_paths(
    names: tuple[Any, ...], given: tuple[tuple[str, str], ...], prefix: str, has_profits: bool
) -> list[tuple[str, str]]:
    paths = {role: path.removeprefix(prefix) for role, path in given}
    free = tuple(name for name in names if name not in paths.values())
    wanted = ["item", "quantity"]
    if "price" not in paths and "utility" not in paths:
        wanted += ["price", "utility"]
    for role in wanted:
        if role not in paths and (found := _usual(free, role)):
            paths[role] = found
    is_per_unit = "price" in wanted and "price" in paths and "utility" not in paths
    if is_per_unit and "amount" in free and "quantity" not in paths:
        raise InputError("say what 'amount' is with --quantity or --utility, or give --price")
    if "item" not in paths:
        if "id" not in free or not prefix:
            raise InputError("it has no 'items' or item; name the item's field with --item")
        paths["item"] = "id"
    if (
        not has_profits
        and paths.keys().isdisjoint(("price", "utility"))
        and (total := _usual(free, "total"))
    ):
        paths["utility"] = total
    return list(paths.items())


@functools.lru_cache(maxsize=1024)
def _usual(names: tuple[Any, ...], role: str) -> str | None:
    if role in names:
        return role
    found = [str(names[place]) for place in roles.candidates(role, list(map(str, names)))]
    if len(found) > 1:
        option = {"total": "utility", "date": "time", "clock": "time"}.get(role, role)
        either = " or ".join(map(quote, found))
        raise InputError(f"the {option} could be {either}; choose with --{option}")
    return found[0] if found else None


@functools.lru_cache(maxsize=1024)
def _usual_time(names: tuple[Any, ...]) -> tuple[str, ...]:
    parts = tuple(filter(None, (_usual(names, "date"), _usual(names, "clock"))))
    if "time" not in names and (whole := _usual(names, "time")):
        return (whole,)
    return parts


def _get(fields: Any, path: str, default: Any = _ABSENT) -> Any:
    """The value at a dotted path, in any letter case."""
    value = fields.get(path, _ABSENT)
    if value is not _ABSENT:
        return value
    name, rest = _first_step(tuple(fields), path)
    if name is None:
        return default
    if not rest:
        return fields[name]
    return _get(fields[name], rest, default) if isinstance(fields[name], Mapping) else default


@functools.lru_cache(maxsize=4096)
def _first_step(names: tuple[Any, ...], path: str) -> tuple[Any, str]:
    step, _, rest = path.partition(".")
    found = roles.named(step, list(map(str, names)))
    return (names[found[0]] if found else None), rest


def _plain(value: Any) -> Any:
    """Python callers pass numpy's scalars too."""
    if not isinstance(value, np.generic):
        return value
    return str(value) if value.dtype.kind in "fMU" else value.item()


def _text(value: Any) -> Any:
    """Numbers and such as text; what cannot be a name is left for the type check to refuse."""
    if value is None or isinstance(value, _NOT_SPELLED) or value != value:
        return value
    return str(value).removesuffix(".0")


def check_nesting(message: Any) -> None:
    level = [message]
    for _ in range(MAX_NESTING + 1):
        level = [value for value in level if isinstance(value, _NESTED)]
        if not level:
            return
        # By identity, so that a Python object that contains itself cannot multiply.
        distinct = {id(value): value for value in level}.values()
        level = [
            x for value in distinct for x in (value.values() if isinstance(value, dict) else value)
        ]
    raise InputError(TOO_DEEP)
