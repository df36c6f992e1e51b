import os
import subprocess
import sys
import threading
import time
from functools import partial

import pytest

from streamminer.model.threads import side_by_side, started


def test_values_come_in_the_jobs_order():
    assert side_by_side([partial(pow, n, 2) for n in range(50)], 3) == [n * n for n in range(50)]


def test_jobs_really_run_together_on_threads_that_are_used_again():
    barrier = threading.Barrier(3, timeout=30)
    side_by_side([barrier.wait] * 3, 3)
    before = threading.active_count()
    for _ in range(20):
        assert sorted(side_by_side([barrier.wait] * 3, 3)) == [0, 1, 2]
    assert threading.active_count() <= before


def test_a_failure_is_raised_and_stops_the_rest():
    done = []

    def job(number):
        done.append(1 / (number - 3))
        time.sleep(0.01)

    with pytest.raises(ZeroDivisionError):
        side_by_side([partial(job, number) for number in range(1000)], 2)
    assert len(done) < 999
    with pytest.raises(ZeroDivisionError):
        started(partial(job, 3)).result()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_they_work_in_a_forked_child_and_after_the_main_thread():
    program = """
import os, threading
from streamminer.model.threads import started
started(int).result()
if not os.fork():
    print(started(lambda: "child").result(20), flush=True)
    os._exit(0)
os.wait()
def late():
    threading.main_thread().join()
    print(started(lambda: "late").result(20))
threading.Thread(target=late).start()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.split() == ["child", "late"], done.stderr


def test_the_first_jobs_failure_is_raised_though_another_thread_has_it(monkeypatch):
    begun, both = threading.Event(), threading.Barrier(2, timeout=30)

    def with_a_head_start(job):
        future = started(job)
        assert begun.wait(30)
        return future

    def fail(number):
        begun.set()
        both.wait()
        raise LookupError(number)

    monkeypatch.setattr("streamminer.model.threads.started", with_a_head_start)
    with pytest.raises(LookupError, match="0"):
        side_by_side([partial(fail, 0), partial(fail, 1)], 2)
