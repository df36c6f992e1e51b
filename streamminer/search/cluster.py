"""A pass on a dask.distributed cluster. The tasks are the same stacks that threads work on."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from streamminer.jit import clock
from streamminer.model.errors import InputError, StreamMinerError
from streamminer.model.execution import Execution
from streamminer.search.found import Found
from streamminer.search.harvest import Goal, Harvest
from streamminer.search.passes import CHECK_IN_SECONDS, LONGEST_STEP, Pass
from streamminer.search.rules import Bar
from streamminer.search.stack import Plan, Stack

try:
    import distributed
except ImportError:
    raise InputError("--cluster needs Dask: install streamminer with its `dask` extra") from None

# A task hands back what is left of it after this long, to be split again and to get the new bar.
_FIRST_TURN_SECONDS, _LONGEST_TURN_SECONDS = 0.02, 0.5
_OVERTIME = 3
_LARGE_STACK_BYTES = 1_000_000
_CONNECT_SECONDS, _WORKER_WAIT_SECONDS = 10, 60


class _Report(NamedTuple):
    found: Found
    bar: Bar
    overflowed: bool
    candidates: int
    left: list[Stack]


class Cluster:
    """A client, and the plan as its workers hold it: sent once to each, for all passes."""

    def __init__(self, client: Any, plan: Plan) -> None:
        self.client, self.plan = client, plan
        self._shared: Any = None

    def slots(self) -> int:
        return sum(self.client.nthreads().values())

    def shared_plan(self) -> Any:
        if self._shared is None or self._shared.status != "finished":
            self._shared = self.client.scatter(self.plan, broadcast=True, hash=False)
        return self._shared

    def parcel(self, stack: Stack) -> Any:
        """A large stack goes to a worker as data, not through the scheduler's graph."""
        is_large = sum(column.nbytes for column in stack.arena) > _LARGE_STACK_BYTES
        return self.client.scatter(stack, hash=False) if is_large else stack


@contextmanager
def connected(cluster: Any, plan: Plan) -> Iterator[Cluster]:
    """`cluster` is a scheduler's address, a client, or a cluster object."""
    try:
        if isinstance(cluster, distributed.Client):
            yield Cluster(cluster, plan)
            return
        new_client: Any = distributed.Client
        with new_client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False) as client:
            yield Cluster(client, plan)
    except OSError as error:
        raise StreamMinerError(f"cannot reach the Dask scheduler: {error}") from None
    except ValueError as error:
        raise InputError(f"--cluster {cluster}: {error}") from None


class ClusterPass(Pass):
    def __init__(self, cluster: Cluster, goal: Goal, threshold: int, execution: Execution) -> None:
        super().__init__(cluster.plan, goal, threshold, execution)
        self._cluster = cluster
        self._running: dict[Any, Stack] = {}
        """Each task's stack as it was sent, to send again if its worker is lost."""
        self._turn = _FIRST_TURN_SECONDS

    @property
    def done(self) -> bool:
        return not self._waiting and not self._running

    def _advance(self, until: float) -> None:
        staffed = clock()
        while not (self.done or self.exhausted) and clock() < until:
            self._check_in(list(self._running.values()))
            if slots := self._cluster.slots():
                staffed = clock()
                self._send(slots)
            elif clock() - staffed > _WORKER_WAIT_SECONDS:
                raise StreamMinerError("the Dask cluster has no workers; start some")
            self._collect()

    def _send(self, slots: int) -> None:
        # Two tasks to a slot, so that the next is there while the last one's result travels.
        while self._waiting and len(self._running) < 2 * slots:
            self._waiting.sort(key=Stack.share_left)
            short = len(self._waiting) + len(self._running) < 2 * slots
            if short and (half := self._waiting[-1].split(roomy=False)) is not None:
                self._waiting.append(half)
                continue
            stack = self._waiting.pop()
            task = (
                self._cluster.shared_plan(),
                self._cluster.parcel(stack),
                self._goal,
                self.harvest.bar,
                self._turn,
            )
            self._running[self._cluster.client.submit(_take_turn, *task, pure=False)] = stack

    def _collect(self) -> None:
        stop = clock() + 4 * CHECK_IN_SECONDS
        while not (ended := [task for task in self._running if task.done()]):
            if clock() > stop:
                return
            time.sleep(0.005)
        for task in ended:
            stack = self._running.pop(task)
            try:
                report = task.result(timeout=_CONNECT_SECONDS)
            except (distributed.CancelledError, TimeoutError):
                self._waiting.append(stack)
                continue
            except distributed.KilledWorker:
                raise StreamMinerError("Dask workers keep dying; give them more memory") from None
            self.harvest.add(report.found)
            self.harvest.raise_to(report.bar, report.overflowed)
            self.candidates += report.candidates
            self._waiting += report.left
        self._turn = min(self._turn * 1.5, _LONGEST_TURN_SECONDS)


def _take_turn(plan: Plan, sent: Stack, goal: Goal, bar: Bar, seconds: float) -> _Report:
    """Runs on a worker. It may be run twice, so it leaves its arguments as they were."""
    stack, worker, harvest = sent.copy(), plan.worker(), Harvest(goal, bar)
    candidates = 0

    def work_until(stop: float) -> None:
        nonlocal candidates
        while not stack.done and clock() < stop:
            found, checked = worker.step(stack, harvest.bar, LONGEST_STEP)
            harvest.add(found)
            candidates += checked

    work_until(clock() + seconds)
    # A half-searched item's tables are costly to send back and forth, so try to finish it.
    roots = stack.detach_roots()
    work_until(clock() + _OVERTIME * seconds)
    left = [part for part in (roots, stack.copy()) if part.has_branches()]
    return _Report(harvest.finish(), harvest.bar, harvest.overflowed, candidates, left)
