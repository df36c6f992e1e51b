"""Shares, bond and lift as text, spelled a column at a time."""

import msgspec
import numpy as np

from streamminer.formats.writing.rendering import Texts
from streamminer.mining.frames import item_shares
from streamminer.mining.snapshot import Measures
from streamminer.model.arrays import Bytes, Floats, Int64s
from streamminer.model.itemsets import Itemsets

SHARE_PLACES = 6

_PACKED_FLOAT = np.dtype([("tag", "u1"), ("value", ">f8")])
_PACKED_LENGTH = np.dtype([("tag", "u1"), ("value", ">u4")])
_FLOAT64, _ARRAY32 = 0xCB, 0xDD


def json_measures(found: Itemsets, measures: Measures, separator: bytes) -> dict[str, Texts]:
    """By field name, a text for each itemset. A list of shares has no brackets."""
    return {
        name: _json_runs(values, offsets, separator)
        for name, (values, offsets) in _columns(found, measures).items()
    }


def packed_measures(found: Itemsets, measures: Measures) -> dict[str, Texts]:
    """The same in MessagePack, where a list starts with its length."""
    texts = {}
    for name, (values, offsets) in _columns(found, measures).items():
        text = _tagged(values, _FLOAT64, _PACKED_FLOAT)
        sizes = np.diff(offsets) * _PACKED_FLOAT.itemsize
        if name == "shares":
            places = np.repeat(offsets[:-1] * _PACKED_FLOAT.itemsize, _PACKED_LENGTH.itemsize)
            text = np.insert(text, places, _tagged(np.diff(offsets), _ARRAY32, _PACKED_LENGTH))
            sizes += _PACKED_LENGTH.itemsize
        texts[name] = Texts(text.tobytes(), sizes)
    return texts


def _columns(found: Itemsets, measures: Measures) -> dict[str, tuple[Floats, Int64s]]:
    """Each column's values, and where each itemset's start."""
    one_each = np.arange(len(found) + 1)
    columns = {"bond": (measures.bonds, one_each), "lift": (measures.lifts, one_each)}
    if (shares := item_shares(found)) is None:
        return columns
    return {"shares": (shares.round(SHARE_PLACES), found.offsets)} | columns


def _json_runs(values: Floats, offsets: Int64s, separator: bytes) -> Texts:
    """Cuts one JSON array of all the values at the separator that follows each run."""
    joined = (msgspec.json.encode(values.tolist())[1:-1] + b",").replace(b",", separator)
    text = np.frombuffer(joined, np.uint8)
    cuts = np.flatnonzero(text == separator[0])[offsets[1:] - 1]
    kept = np.delete(text, np.add.outer(cuts, np.arange(len(separator))))
    return Texts(kept.tobytes(), np.diff(cuts, prepend=-len(separator)) - len(separator))


def _tagged(values: np.ndarray, tag: int, form: np.dtype) -> Bytes:
    packed = np.empty(len(values), form)
    packed["tag"], packed["value"] = tag, values
    return packed.view(np.uint8)
