"""Requests, progress and results cross between page and worker with their types."""

import asyncio
from types import SimpleNamespace

import pytest

from runtree.analysis.filters import Filter
from runtree.jobs import requests
from runtree.jobs.messages import Request
from runtree.jobs.throttle import Throttle
from runtree.model import Hit, Report
from runtree.store.database import StoreError
from runtree.tab.common.jobs import Jobs
from runtree.worker import main
from tests.library import Library


def connected(monkeypatch, library):
    """The page's side and the worker's, with nothing but text between them."""

    async def open_database():
        pass

    library.database.open = open_database
    monkeypatch.setattr(main, "IndexedDatabase", lambda _: library.database)
    array, listeners = SimpleNamespace(of=lambda *items: items), {}
    scope = SimpleNamespace(
        Array=array, postMessage=lambda data: listeners["message"](None, SimpleNamespace(data=data))
    )
    handle = main.start(SimpleNamespace(scope=scope, database=None))
    worker = SimpleNamespace(postMessage=lambda data: data and handle(data))
    window = SimpleNamespace(Array=array, Worker=SimpleNamespace(new=lambda *_, **__: worker))
    page = SimpleNamespace(window=window, bridge=SimpleNamespace(runtime=None))
    page.on = lambda _, event_type, __, listener: listeners.update({event_type: listener})
    return Jobs(page)


def test_progress_and_results_arrive_typed(monkeypatch):
    async def use():
        jobs, hits = connected(monkeypatch, Library()), []
        report = await jobs.start(requests.ImportExample()).result
        search = requests.Search("test", Filter(source="claude-code"), 3)
        return report, await jobs.start(search, on_progress=lambda more, _: hits.extend(more)).result, hits

    report, result, hits = asyncio.run(use())
    assert (type(report), report.added > 3, result, [type(hit) for hit in hits]) == (Report, True, None, [Hit] * 3)


@pytest.mark.parametrize(("raised", "heard"), [(StoreError("Full"), StoreError), (KeyError("Full"), RuntimeError)])
def test_a_refusal_is_told_from_a_crash(monkeypatch, raised, heard):
    async def fail(*_):
        raise raised

    async def use():
        await connected(monkeypatch, Library()).start(requests.ImportExample()).result

    monkeypatch.setitem(main.JOBS, requests.ImportExample, fail)
    with pytest.raises(heard, match="Full"):
        asyncio.run(use())


def test_the_worker_performs_every_request():
    assert set(main.JOBS) == set(Request.__subclasses__())


def test_progress_passes_at_once_and_then_once_an_interval():
    throttle = Throttle(1, iter([5, 5.5, 6, 6.9, 7.1]).__next__)
    assert [throttle.passes() for _ in range(5)] == [True, False, True, False, True]
