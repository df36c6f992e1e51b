"""The state of a depth-first search, as plain arrays: it can be paused, split and sent away."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from streamminer.index.primitives import Records, grown, record
from streamminer.search.found import Found
from streamminer.search.rules import Bar

FRAME = record(
    # The branches still to visit are `range(next, end, stride)`, out of those from `first` on.
    first=np.int64,
    next=np.int64,
    end=np.int64,
    stride=np.int64,
    prefix_length=np.int64,
    # How much of the arena this frame and those under it hold. No column has more than `top`.
    rows_top=np.int64,
    top=np.int64,
)


@dataclass(slots=True, eq=False)
class Stack:
    frames: Records
    path: NDArray[np.uint32]
    """The items of the prefix."""
    arena: tuple[NDArray[Any], ...]
    """Columns of equal length, laid out by the algorithm."""
    depth: int = 0
    """The frame at work; -1 when the search is over."""

    @classmethod
    def start(cls, branches: int, longest: int, columns: tuple[Any, ...]) -> "Stack":
        frames = np.zeros(longest + 3, FRAME)
        frames[0] = (0, 0, branches, 1, 0, 0, 0)
        arena = tuple(np.empty(0, dtype) for dtype in columns)
        return cls(frames, np.zeros(longest + 1, np.uint32), arena)

    @property
    def done(self) -> bool:
        return self.depth < 0

    def resize(self, room: int) -> None:
        used = int(self.frames["top"][max(self.depth, 0)])
        self.arena = tuple(grown(column, used, max(room, used)) for column in self.arena)

    def copy(self, depth: int | None = None) -> "Stack":
        """With no more of the arena than the frames up to `depth` need."""
        depth = self.depth if depth is None else depth
        other = Stack(self.frames.copy(), self.path.copy(), self.arena, depth)
        other.resize(0)
        return other

    def split(self) -> "Stack | None":
        """Give away every other branch of the lowest frame that has any left."""
        for depth in range(self.depth + 1):
            frame = self.frames[depth]
            keeps_some = frame["next"] + frame["stride"] < frame["end"] or depth < self.depth
            if frame["next"] < frame["end"] and keeps_some:
                other = self.copy(depth)
                frame["next"] += frame["stride"]
                frame["stride"] *= 2
                other.frames["stride"][depth] *= 2
                return other
        return None

    def share_left(self) -> float:
        """Of the whole search, taking a frame's branches to be equally large."""
        left, weight = 0.0, 1.0
        for first, next_, end, stride, *_ in self.frames[: min(self.depth + 1, 8)].tolist():
            weight /= max(1, end - first)
            left += weight * len(range(next_, end, stride))
        return left


class Worker(Protocol):
    """The buffers of one thread."""

    def step(self, stack: Stack, bar: Bar, work: int) -> tuple[Found, int]:
        """Go on for about `work` lines.

        Returns the finds, valid until the next step, and the number of candidates checked.
        """


class Plan(Protocol):
    """A search, ready to run: read-only, so that threads share it and clusters copy it."""

    @property
    def ceiling(self) -> int:
        """No itemset is worth more."""

    def start(self) -> Stack: ...

    def worker(self) -> Worker: ...
