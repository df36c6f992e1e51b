"""Records as MessagePack, with little-endian columns."""

from typing import Any

import msgpack
import numpy as np

from streamminer.model.arrays import Int64s, Texts
from streamminer.model.batch import Batch
from streamminer.windows.dedupe import Sightings
from streamminer.windows.record import Record, Void

_COLUMNS = {"offsets": "<i8", "items": "<i4", "utilities": "<i8", "times": "<i8"}


def pack_record(record: Record, decimals: int) -> bytes:
    """A record brings its own names and decimals, so it can be read or dropped by itself."""
    batch = record.batch
    fields: dict[str, Any] = {
        name: _pack(getattr(batch, name), kind) for name, kind in _COLUMNS.items()
    }
    fields |= {
        "names": list(batch.names),
        "ids": None if batch.ids is None else batch.ids.tolist(),
        "keys": None if batch.keys is None else batch.keys.tolist(),
        "decimals": decimals,
        "serial": record.serial,
        "clocks": _pack(record.clocks),
        "clock": record.clock,
        "voids": list(record.voids),
        "signal": record.signal,
    }
    return bytes(msgpack.packb(fields, unicode_errors="surrogatepass"))


def unpack_record(content: memoryview, decimals: int) -> Record:
    """`decimals` may be fewer than it was stored with, if `places_used` allows."""
    fields = msgpack.unpackb(content, unicode_errors="surrogatepass")
    columns = {name: _unpack(fields[name], kind) for name, kind in _COLUMNS.items()}
    if dropped := fields["decimals"] - decimals:
        columns["utilities"] //= 10**dropped
    ids, keys = _texts(fields["ids"]), _texts(fields["keys"])
    batch = Batch(names=fields["names"], ids=ids, keys=keys, **columns)
    voids = [Void(*void) for void in fields["voids"]]
    clocks = _unpack(fields["clocks"])
    return Record(fields["serial"], batch, clocks, fields["clock"], voids, fields["signal"])


def pack_sightings(sightings: Sightings) -> bytes:
    return _pack(np.concatenate(sightings))


def unpack_sightings(content: memoryview) -> Sightings:
    return Sightings(*_unpack(content).reshape(2, -1))


def places_used(utilities: Int64s, decimals: int) -> int:
    """The fewest decimal places that hold these amounts exactly."""
    step = 10**decimals
    for places in range(decimals):
        if (utilities // step * step == utilities).all():
            return places
        step //= 10
    return decimals


def _pack(column: Any, kind: str = "<i8") -> bytes:
    return np.asarray(column, kind).tobytes()


def _unpack(content: bytes | memoryview, kind: str = "<i8") -> Any:
    """A copy, as kernels are compiled for arrays that are aligned and writable."""
    return np.frombuffer(content, kind).astype(kind[1:])


def _texts(texts: list[str | None] | None) -> Texts | None:
    return None if texts is None else np.array(texts, object)
