"""Jobs between the page and the worker: every way in which one can end, and what the panes then show."""

import asyncio
from types import SimpleNamespace

import pytest

from runtree.analysis.filters import Filter
from runtree.jobs import requests
from runtree.jobs.messages import Message, Word
from runtree.model import Hit, Progress, Report
from runtree.store.database import StoreError
from runtree.tab.common.inquiry import Inquiry
from runtree.tab.importing import imports
from runtree.worker.job import Job
from runtree.worker.main import JOBS
from runtree.worker.readers import MOST_READERS, readers_for
from tests.generate.webbrain import run
from tests.unit.tab.browser import Array, until
from tests.unit.tab.conftest import bundles
from tests.unit.tab.dom import Event


def raising(error):
    async def fail(*_):
        raise error

    return fail


async def endless(_, job):
    job.deliver(Progress(1, 2))
    await asyncio.Future()


def test_progress_and_results_arrive_typed(browser):
    jobs, hits = browser.open().state.jobs, []

    async def use():
        report = await jobs.start(requests.ImportExample()).result
        search = requests.Search("test", Filter(source="claude-code"), 3)
        return report, await jobs.start(search, on_progress=lambda more, _: hits.extend(more)).result

    report, result = browser.run(use())
    assert (type(report), report.added > 3, result, [type(hit) for hit in hits]) == (Report, True, None, [Hit] * 3)


@pytest.mark.parametrize(("raised", "heard"), [(StoreError("Full"), StoreError), (KeyError("Full"), RuntimeError)])
def test_a_refusal_is_told_from_a_crash(browser, monkeypatch, raised, heard):
    monkeypatch.setitem(JOBS, requests.Delete, raising(raised))
    jobs = browser.open().state.jobs

    async def use():
        await jobs.start(requests.Delete()).result

    with pytest.raises(heard, match="Full"):
        browser.run(use())


@pytest.mark.parametrize("has_begun", [True, False])
def test_cancelling_ends_that_job_alone(browser, monkeypatch, has_begun):
    monkeypatch.setitem(JOBS, requests.Delete, endless)
    jobs, heard = browser.open().state.jobs, []

    async def use():
        first, second = (jobs.start(requests.Delete(), None, lambda told, _: heard.append(told)) for _ in range(2))
        await until(lambda: heard or not has_begun)
        first.cancel()
        return await first.result, second.result.done()

    assert browser.run(use()) == (None, False)
    assert heard == [Progress(1, 2)] * (1 + has_begun)


def test_a_job_may_wind_up_in_its_own_way_and_a_late_cancel_is_ignored(browser, monkeypatch):
    async def winding_up(_, job):
        asked = asyncio.Event()
        job.cancel = asked.set
        job.deliver(Progress(0, 0))
        await asked.wait()
        return 7

    monkeypatch.setitem(JOBS, requests.Delete, winding_up)
    jobs, faults = browser.open().state.jobs, []

    async def use():
        asyncio.get_running_loop().set_exception_handler(lambda _, fault: faults.append(fault))
        job = jobs.start(requests.Delete(), on_progress=lambda *_: job.cancel())
        result = await job.result
        job.cancel()
        await asyncio.sleep(0.01)
        return result

    assert (browser.run(use()), faults) == (7, [])


def test_a_dying_worker_fails_every_job_and_the_next_gets_a_new_one(browser, monkeypatch):
    monkeypatch.setitem(JOBS, requests.KeepUp, endless)
    tab = browser.open()
    jobs, workers = tab.state.jobs, tab.window.workers

    async def use():
        results = [jobs.start(requests.KeepUp()).result for _ in range(2)]
        workers[0].emit("error", Event(message="out of memory"))
        return await asyncio.gather(*results, return_exceptions=True), await jobs.start(requests.Delete()).result

    failures, deleted = browser.run(use())
    assert [(type(each), "out of memory" in str(each)) for each in failures] == [(StoreError, True)] * 2
    assert (deleted, [each.is_terminated for each in workers]) == (0, [True, False])


def test_an_inquiry_hears_only_its_latest_question(browser, monkeypatch):
    async def deaf_to_cancelling(request, job):
        job.cancel = lambda: None
        job.deliver(Progress(int(request.session), 0))
        return int(request.session)

    monkeypatch.setitem(JOBS, requests.Delete, deaf_to_cancelling)
    heard = []
    inquiry = Inquiry(browser.open().state.jobs, heard.append, heard.append, heard.append)

    async def use():
        first = inquiry.ask(requests.Delete(session="1"))
        await asyncio.sleep(0)
        await asyncio.gather(first, inquiry.ask(requests.Delete(session="0")))

    browser.run(use())
    assert (heard, inquiry.is_under_way) == ([Progress(0, 0), 0], False)


@pytest.mark.parametrize(
    ("request_type", "address", "pane"),
    [(requests.SumUp, "#period=all", "#overview"), (requests.FindVariants, "#variants=all", "#variants")],
)
@pytest.mark.parametrize("error", [StoreError("No room"), ValueError("No room")])
def test_a_pane_shows_a_fault_and_can_try_again(tab, monkeypatch, capsys, request_type, address, pane, error):
    with monkeypatch.context() as broken:
        broken.setitem(JOBS, request_type, raising(error))
        assert tab.go(address).text(f'{pane} [role="alert"]').endswith("No room Try again")
    assert ("Traceback" in capsys.readouterr().err) == isinstance(error, ValueError)
    assert "No room" not in tab.click(f'{pane} [data-click="refresh"]').text(pane)
    assert tab.all(f"{pane} table")


def test_an_import_reports_what_it_skipped(browser):
    tab = browser.open().import_files(bundles(run("a")) | {"cut.json": b'{"schema": "webbrain-trace/1", "ru'})
    assert "1 added, 0 updated, 0 unchanged, 1 skipped" in tab.text("#report")
    assert tab.text("#report li").startswith("cut.json: not valid JSON")


def test_an_import_that_does_not_hear_its_cancelling_has_its_worker_stopped(browser, monkeypatch):
    async def deaf(_, job):
        job.cancel = lambda: None
        job.deliver(Report(added=3))
        await asyncio.Future()

    monkeypatch.setitem(JOBS, requests.ImportExample, deaf)
    monkeypatch.setattr(imports, "CANCEL_SECONDS", 0.01)
    tab = browser.open()

    async def begin():
        tab['[data-click="import-example"]'].click()
        await until(lambda: "3 runs stored" in tab.text("#report"))

    browser.run(begin())
    assert tab.click('[data-click="cancel-import"]').text("#report").startswith("Import cancelled. 3 added")
    assert tab.window.workers[0].is_terminated


def test_a_backup_restores_the_runs_and_their_stars(tab):
    tab.go("#run=buy").press("s").click('[data-click="offer-backup"]').click('[data-click="back-up"]')
    tab.click('[data-click="ask-clear-all"]').click('[data-click="confirm-deletion"]')
    runs = tab.import_files(tab.window.downloads).state.catalog.runs.values()
    assert {run.id: run.annotations.own.is_starred for run in runs} == {
        "buy": True,
        "pay": False,
        "return": False,
        "fare": False,
    }


def job_with_cores(cores, worker=None):
    scope = SimpleNamespace(Array=Array, navigator=SimpleNamespace(hardwareConcurrency=cores))
    return Job(0, "the files", None, SimpleNamespace(scope=scope, startWorker=lambda: worker))


@pytest.mark.parametrize(("cores", "count"), [(None, 0), (1, 0), (2, 1), (64, MOST_READERS)])
def test_each_spare_core_gets_a_reader(cores, count):
    with readers_for(job_with_cores(cores)) as readers:
        assert len(readers) == count


def test_a_reader_that_crashes_or_dies_leaves_its_shares_to_the_writer(capsys):
    posted = []
    worker = SimpleNamespace(postMessage=posted.append, terminate=lambda: posted.append("terminated"))

    async def use():
        with readers_for(job_with_cores(2, worker)) as [reader]:
            shares = [reader([0]), reader([1])]
            worker.onmessage(Event(data=(Message(0, Word.CRASHED, "A bug").as_text(), None)))
            worker.onerror(Event(message="out of memory"))
            return [each.result() for each in (*shares, reader([2]))]

    assert asyncio.run(use()) == [None] * 3
    assert ([attachment for _, attachment in posted[:2]], posted[2:]) == (["the files", None], ["terminated"])
    assert capsys.readouterr().err == "A bug\nA reading worker stopped: out of memory\n"
