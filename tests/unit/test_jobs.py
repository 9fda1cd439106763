"""The table of jobs, and how often one tells its progress. `tab/test_worker.py` runs jobs."""

from runtree.jobs.messages import Request
from runtree.jobs.throttle import Throttle
from runtree.worker import main


def test_the_worker_performs_every_request():
    assert set(main.JOBS) == set(Request.__subclasses__())


def test_progress_passes_at_once_and_then_once_an_interval():
    throttle = Throttle(1, iter([5, 5.5, 6, 6.9, 7.1]).__next__)
    assert [throttle.passes() for _ in range(5)] == [True, False, True, False, True]
