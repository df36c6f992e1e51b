"""One pass of a search over all cores. It can be paused, and taken up again."""

import threading
from abc import ABC, abstractmethod
from concurrent.futures import Future, wait
from functools import partial

from streamminer.jit import clock
from streamminer.model.execution import Execution
from streamminer.model.threads import started
from streamminer.search.harvest import Goal, Harvest
from streamminer.search.rules import Bar
from streamminer.search.stack import Plan, Stack, Worker

# A step ends after this many lines: soon at first, so that work gets shared and the bar rises,
# then every few milliseconds.
FIRST_STEP, LONGEST_STEP = 20_000, 1_000_000
CHECK_IN_SECONDS = 0.05


class Pass(ABC):
    def __init__(self, plan: Plan, goal: Goal, threshold: int, execution: Execution) -> None:
        self.harvest = Harvest(goal, Bar(threshold))
        self.candidates = 0
        self._plan, self._goal, self._execution = plan, goal, execution
        self._waiting = [plan.start()]

    @property
    def done(self) -> bool:
        return not self._waiting

    @property
    def exhausted(self) -> bool:
        """It has met a limit that it cannot go on from."""
        too_many = self._goal.gives_up and self.harvest.overflowed
        return too_many or self.candidates > self._goal.candidates

    def run(self, until: float) -> bool:
        """Search until done, exhausted or the `clock` time `until`. True if done."""
        if not self.exhausted:
            self._advance(until)
        return self.done and not self.exhausted

    @abstractmethod
    def _advance(self, until: float) -> None:
        """Work on `_waiting`, and leave there whatever is unfinished."""

    def _check_in(self, working: list[Stack]) -> None:
        left = sum(stack.share_left() for stack in [*self._waiting, *working])
        self._execution.check_in("searching", max(0.0, 1 - left))


class ThreadedPass(Pass):
    """A thread with nothing to do is given half of a busy one's branches."""

    def __init__(
        self, plan: Plan, goal: Goal, threshold: int, execution: Execution, workers: list[Worker]
    ) -> None:
        super().__init__(plan, goal, threshold, execution)
        self._workers = workers
        self._working: list[Stack] = []
        self._change = threading.Condition()
        self._paused = False
        self._failure: BaseException | None = None

    def _advance(self, until: float) -> None:
        if not self._workers:
            self._check_in([])
            self._workers.append(self._plan.worker())
        if self._finish_small_search():
            return
        while len(self._workers) < self._execution.thread_count:
            self._workers.append(self._plan.worker())
        self._paused = False
        jobs: list[Future[None]] = []
        try:
            for worker in self._workers:
                jobs.append(started(partial(self._work, worker)))
            while not jobs[0].done() and (left := until - clock()) > 0:
                wait(jobs, min(left, CHECK_IN_SECONDS))
                self._check_in(self._working)
        finally:
            with self._change:
                self._paused = True
                self._change.notify_all()
            wait(jobs)
        if self._failure is not None:
            raise self._failure

    def _finish_small_search(self) -> bool:
        """Start on the calling thread: many searches end sooner than another would wake."""
        for _ in range(3):
            if self._waiting:
                self._step(self._workers[0], self._waiting[-1], FIRST_STEP)
                self._waiting = [stack for stack in self._waiting if not stack.done]
        return self.done

    def _step(self, worker: Worker, stack: Stack, work: int) -> None:
        found, candidates = worker.step(stack, self.harvest.bar, work)
        self.harvest.add(found)
        if candidates:
            with self._change:
                self.candidates += candidates

    def _work(self, worker: Worker) -> None:
        while (stack := self._take()) is not None:
            try:
                work = FIRST_STEP
                while not (stack.done or self._paused or self.exhausted):
                    self._share(stack)
                    self._step(worker, stack, work)
                    work = min(2 * work, LONGEST_STEP)
            except BaseException as failure:
                self._failure = failure
            with self._change:
                self._working = [other for other in self._working if other is not stack]
                self._waiting += [] if stack.done else [stack]
                self._paused |= not stack.done
                self._change.notify_all()

    def _take(self) -> Stack | None:
        with self._change:
            self._change.wait_for(lambda: self._waiting or self._paused or not self._working)
            if self._paused or not self._waiting:
                return None
            self._working.append(self._waiting.pop())
            return self._working[-1]

    def _share(self, stack: Stack) -> None:
        while len(self._waiting) + len(self._working) < len(self._workers):
            if (half := stack.split()) is None:
                return
            with self._change:
                self._waiting.append(half)
                self._change.notify()
