"""Typed decoders for users' own shapes, each learnt from one message.

Which field plays which part depends only on a message's field names. So the reshaper is shown a
copy in which each value names its own place, and its answer becomes a type that fits only messages
with the same fields, less any that play no part. Decoding those takes no Python code.
"""

from collections.abc import Callable
from operator import attrgetter
from types import GenericAlias
from typing import Annotated, Any

import msgspec

from streamminer.formats.reading.message_fields import Located, Reshaper, join_id, join_time
from streamminer.formats.reading.message_types import Finite, Line
from streamminer.model.errors import InputError

_MOST_FIELDS = 100
_ELEMENT = "[]."
_FILLED = msgspec.Meta(min_length=1)
_ANY_VALUE = str | int | float | bool | None
_TYPES: dict[str, Any] = {
    "id": Annotated[str, _FILLED] | int,
    "time": str | int | float | None,
    "key": str | int | None,
    "item": str | int,
    "quantity": Finite,
    "price": Finite | None,
    "utility": Finite | None,
}
_DEFAULTS = dict.fromkeys(("id", "time", "key", "void", "price", "utility")) | {"quantity": 1}


class _NoShapeError(Exception):
    pass


def learn_shape(message: Any, reshaper: Reshaper) -> type | None:
    """A type with a transaction's attributes, or None if such messages need the reshaper."""
    try:
        probe = _probe(message, "")
        if type(probe) is not dict or reshaper.voided(probe) is not None:
            return None
        return _Shape(reshaper.locate(probe, is_decoded=True)).struct(probe, "")
    except (_NoShapeError, InputError, ValueError):
        return None


def _probe(value: Any, place: str) -> Any:
    """Places are attribute paths, such as `f2.[].f0.`: a field of the third field's elements."""
    if type(value) is list:
        richest = max(value, key=lambda each: len(each) if type(each) is dict else 0, default="")
        return [_probe(richest, place + _ELEMENT)]
    if type(value) is not dict:
        if not isinstance(value, _ANY_VALUE):
            raise _NoShapeError
        return place
    if len(value) > _MOST_FIELDS or set(map(type, value)) - {str}:
        raise _NoShapeError
    return {name: _probe(each, f"{place}f{n}.") for n, (name, each) in enumerate(value.items())}


class _Shape:
    def __init__(self, found: Located) -> None:
        self._types: dict[str, Any] = {}
        self._attributes: dict[str, dict[str, Any]] = {"": dict(_DEFAULTS)}
        self._assign("id", found.id_parts, join_id)
        self._assign("time", found.time_parts, join_time)
        self._assign("key", [] if found.key is None else [found.key])
        if type(found.items) is not list:
            raise _NoShapeError
        self._assign_lines(found.items[0], found.are_ours, found.is_event)

    def _assign_lines(self, line: Any, are_ours: bool, is_event: bool) -> None:
        first = line["item"] if type(line) is dict else line
        if type(first) is not str or first.count(_ELEMENT) != (0 if is_event else 1):
            raise _NoShapeError
        lines, element, _ = first.rpartition(_ELEMENT)
        self._attributes[""]["items"] = property(_alone if is_event else attrgetter(lines[:-1]))
        if are_ours or type(line) is str:
            self._types[lines + element] = Line[Finite] if are_ours else _TYPES["item"]
            return
        self._attributes.setdefault(lines + element, dict(_DEFAULTS))
        for role, place in line.items():
            self._assign(role, [place], owner=lines + element)

    def _assign(
        self, role: str, places: Any, join: Callable[[Any], Any] = tuple, owner: str = ""
    ) -> None:
        # Parts are joined as text, and one column may serve the id and the time.
        kind = _TYPES[role if len(places) == 1 else "id"]
        for place in places:
            if type(place) is not str or self._types.setdefault(place, kind) is not kind:
                raise _NoShapeError
        if places:
            get = attrgetter(*(place.removeprefix(owner)[:-1] for place in places))
            getter = get if len(places) == 1 else lambda fields: join(get(fields))
            self._attributes[owner][role] = property(getter)

    def struct(self, probe: dict[str, Any], place: str) -> type:
        fields = [
            self._field(f"f{n}", name, value, place)
            for n, (name, value) in enumerate(probe.items())
        ]
        rules: dict[str, Any] = {"forbid_unknown_fields": True, "kw_only": True, "gc": False}
        return msgspec.defstruct("Shape", fields, namespace=self._attributes.get(place), **rules)

    def _field(self, attribute: str, name: str, probe: Any, within: str) -> tuple[str, Any, Any]:
        place = f"{within}{attribute}."
        is_used = any(used.startswith(place) for used in self._types)
        field = msgspec.field(name=name) if is_used else msgspec.field(name=name, default=None)
        return attribute, self._type(probe, place), field

    def _type(self, probe: Any, place: str) -> Any:
        if place in self._types:
            return self._types[place]
        if type(probe) is not list:
            return self.struct(probe, place) if type(probe) is dict else _ANY_VALUE
        elements = GenericAlias(list, self._type(probe[0], place + _ELEMENT))
        # The reshaper knows the lines by what they hold, so an empty list is another shape.
        return Annotated[elements, _FILLED] if type(probe[0]) is dict else elements


def _alone(event: Any) -> tuple[Any]:
    return (event,)
