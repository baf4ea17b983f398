"""The thread pool of a Job: thread counts, cancellation and forking."""

import threading
import time

import pytest

from builders import linux_only, run_in_subprocess
from flood_susceptibility.core import CancelledError, Job


def test_map_items_in_two_jobs_uses_exactly_requested_threads():
    barrier = threading.Barrier(4, timeout=30)

    def process_item(_):
        barrier.wait()
        return threading.get_ident()

    thread_ids = Job(threads=2).map_items(
        lambda _: set(Job(threads=2).map_items(process_item, range(10))), range(2)
    )
    assert [len(thread_ids[0]), len(thread_ids[1]), len(thread_ids[0] | thread_ids[1])] == [2, 2, 4]


@pytest.mark.parametrize("error", [CancelledError, ZeroDivisionError])
def test_map_items_after_cancel_or_error_starts_no_more_items(error):
    started, ended = [], []

    def process_item(item):
        started.append(item)
        time.sleep(0.2 if item else 0.05)
        ended.append(item)
        return 1 / item if error is ZeroDivisionError else item

    with pytest.raises(error):
        Job(threads=2, is_cancelled=lambda: bool(ended)).map_items(process_item, range(20))
    ended_at_error = sorted(ended)
    assert Job(threads=2).map_items(abs, [-1, -2, -3]) == [1, 2, 3]
    assert sorted(started) == ended_at_error and len(started) <= 5


@linux_only
def test_map_items_in_forked_process_starts_new_threads():
    code = """
import os, signal
api.Job(threads=2).map_items(abs, range(9))
if os.fork():
    os.wait()
else:
    signal.alarm(30)
    print(api.Job(threads=2).map_items(abs, [-1, -2, -3]))
"""
    assert run_in_subprocess(code).stdout == "[1, 2, 3]\n"
