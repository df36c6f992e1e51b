"""The threads that all parallel work shares, as starting one costs more than many a job.

Unlike a `ThreadPoolExecutor`, they still take work after the main thread has ended, and in the
child of a fork.
"""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from queue import SimpleQueue
from typing import Any, TypeVar

Value = TypeVar("Value")
_Inbox = SimpleQueue[tuple[Callable[[], Any], Future[Any]]]

_idle: list[_Inbox] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def started(job: Callable[[], Value]) -> Future[Value]:
    """The job starts at once, on an idle thread or a new one."""
    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = SimpleQueue()
        threading.Thread(target=_serve, args=[inbox], name="streamminer", daemon=True).start()
    future: Future[Value] = Future()
    inbox.put((job, future))
    return future


def side_by_side(jobs: Sequence[Callable[[], Any]], threads: int) -> list[Any]:
    """The jobs' values. This thread is one of the `threads`, and a failure stops them all.

    Of several failures the earliest job's is raised, as it would be on one thread.
    """
    values: list[Any] = [None] * len(jobs)
    failures: dict[int, Exception] = {}
    waiting = iter(range(len(jobs)))

    def work() -> None:
        try:
            for number in waiting:
                values[number] = jobs[number]()
        except Exception as failure:
            failures[number] = failure
        finally:
            list(waiting)

    others = [started(work) for _ in range(min(threads, len(jobs)) - 1)]
    try:
        work()
    finally:
        if others:
            wait(others)
    for other in others:
        other.result()
    if failures:
        raise failures[min(failures)]
    return values


def _serve(inbox: _Inbox) -> None:
    while True:
        # In a call of its own, so that an idle thread holds on to no job's data.
        _run(inbox, *inbox.get())


def _run(inbox: _Inbox, job: Callable[[], Any], future: Future[Any]) -> None:
    try:
        value = job()
    except BaseException as failure:
        _idle.append(inbox)
        future.set_exception(failure)
    else:
        _idle.append(inbox)
        future.set_result(value)
