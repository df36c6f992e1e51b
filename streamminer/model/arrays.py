"""Array types, and the one way to pick rows out of ragged data."""

import numpy as np
from numpy.typing import NDArray

Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Texts = NDArray[np.object_]


def offsets_of(lengths: Int64s) -> Int64s:
    """Where each row starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def pick_rows(offsets: Int64s, rows: Int64s) -> tuple[Int64s, Int64s]:
    """The offsets that these rows have by themselves, and the old position of each entry."""
    starts = offsets[rows]
    lengths = offsets[rows + 1] - starts
    picked = offsets_of(lengths)
    return picked, np.repeat(starts - picked[:-1], lengths) + np.arange(picked[-1])
