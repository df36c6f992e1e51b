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
    # How much of the arena this frame and those under it hold.
    rows_top=np.int64,
    top=np.int64,
)

_LEAST_ROOM = 4096


@dataclass(slots=True, eq=False)
class Stack:
    frames: Records
    path: NDArray[np.uint32]
    """The items of the prefix."""
    arena: tuple[NDArray[Any], ...]
    """Columns laid out by the algorithm."""
    extents: tuple[str, ...]
    """For each column, the field of a frame that says where the frame's part of it ends."""
    depth: int = 0
    """The frame at work; -1 when the search is over."""

    @classmethod
    def start(cls, branches: int, longest: int, columns: list[tuple[Any, str]]) -> "Stack":
        frames = np.zeros(longest + 3, FRAME)
        frames[0] = (0, 0, branches, 1, 0, 0, 0)
        arena = tuple(np.empty(0, dtype) for dtype, _ in columns)
        extents = tuple(extent for _, extent in columns)
        return cls(frames, np.zeros(longest + 1, np.uint32), arena, extents)

    @property
    def done(self) -> bool:
        return self.depth < 0

    @property
    def room(self) -> int:
        return min(map(len, self.arena))

    def make_room(self, needed: int) -> None:
        self.arena = self._moved(self.depth, 2 * needed + _LEAST_ROOM)

    def copy(self) -> "Stack":
        """With no room to spare, for sending away."""
        return self._copy(self.depth, 0)

    def _copy(self, depth: int, room: int) -> "Stack":
        arena = self._moved(depth, room)
        return Stack(self.frames.copy(), self.path.copy(), arena, self.extents, depth)

    def _moved(self, depth: int, room: int) -> tuple[NDArray[Any], ...]:
        """A new arena, with the part that the frames up to `depth` still need."""
        frames = self.frames[1 : depth + 1]
        spent = int(np.argmax(frames["next"] < frames["end"])) if len(frames) else 0
        columns = []
        for column, extent in zip(self.arena, self.extents, strict=True):
            ends = [0, *frames[extent].tolist()]
            columns.append(grown(column, ends[-1], max(room, ends[-1]), first=ends[spent]))
        return tuple(columns)

    def split(self, roomy: bool = True) -> "Stack | None":
        """Give away every other branch of the lowest frame that has any left."""
        for depth in range(self.depth + 1):
            frame = self.frames[depth]
            keeps_some = frame["next"] + frame["stride"] < frame["end"] or depth < self.depth
            if frame["next"] < frame["end"] and keeps_some:
                other = self._copy(depth, self.room if roomy else 0)
                frame["next"] += frame["stride"]
                frame["stride"] *= 2
                other.frames["stride"][depth] *= 2
                return other
        return None

    def detach_roots(self) -> "Stack":
        """Give away all the first items not yet begun, which takes no arena."""
        other = self._copy(0, 0)
        self.frames["next"][0] = self.frames["end"][0]
        return other

    def has_branches(self) -> bool:
        frames = self.frames[: self.depth + 1]
        return bool((frames["next"] < frames["end"]).any())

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
