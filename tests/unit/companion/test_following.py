"""The worker's end of the companion, on CPython, against a real server."""

import asyncio
import json
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import pytest

from runtree.model import Report
from runtree.model.companion import CompanionState, Connection, Headway, Key, Listed, Role, TraceOrigin
from runtree.store import reading
from runtree.store.deletion import delete_runs
from runtree.views import companion as view
from runtree.worker.companion import follower
from runtree.worker.companion.backlog import BATCH_WORK, WORK_TO_OPEN, Backlog, Due
from runtree.worker.companion.client import GoneError
from runtree.worker.companion.follower import Follower
from tests.companion import PATIENCE_SECONDS, serving
from tests.generate import claude_code, otlp
from tests.library import Library
from tests.unit.formats.claude_code.script import Script

MINUTE = 60_000


class Wire:
    """A transport that notes what crosses it. A long wait for news is cut short, so that no thread outlives a test."""

    def __init__(self, served):
        self.served, self.bearers, self.bytes_read = served, [], 0

    async def post(self, url, bearer, body):
        await asyncio.sleep(0.02)
        return self.post_blocking(url, bearer, body.replace('"wait": true', '"wait": false'))

    def post_blocking(self, url, bearer, body):
        self.bearers.append(bearer)
        try:
            reply = self.served.post(urlsplit(url)._replace(scheme="", netloc="").geturl(), body, Authorization=bearer)
        except OSError as error:
            raise GoneError from error
        self.bytes_read += len(reply.body) if "/read" in url else 0
        return reply.status, reply.body


class Tab:
    def __init__(self, served, token=None):
        self.served, self.library, self.wire, self.told = served, Library(), Wire(served), [CompanionState()]
        self.key = Key(served.port, token or served.token)

    @asynccontextmanager
    async def opened(self):
        self.task = asyncio.create_task(Follower(self.key, self.wire, self.library.database, self.told.append).run())
        try:
            yield
        finally:
            self.task.cancel()
            await asyncio.wait([self.task])

    async def runs(self):
        return {run.id: run for run in (await reading.everything(self.library.database)).runs}

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not condition(await self.runs()):
                assert not self.task.done(), self.task.result()
                await asyncio.sleep(0.05)

    async def settled(self):
        """Spans that are sent now are imported after all that came before, and then marked."""
        await self.until(lambda _: self.told[-1].link is Connection.LIVE and not self.told[-1].is_asked)
        body = json.dumps(otlp.request([otlp.agent(1)]))
        self.served.post("/v1/traces", body, Content_Type="application/json")
        await self.until(lambda _: not any(path.stat().st_mode & 0o200 for path in self.served.received.iterdir()))


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def test_growth_and_side_files_give_the_store_of_a_clean_import_and_little_is_read(tmp_path):
    project = tmp_path / ".claude/projects/shop"
    project.mkdir(parents=True)
    long = claude_code.write_session(project, 2 * 2**20, subagents=False)
    main = Script("s").user("Delegate", "one").call("c", "Agent").result("c", toolUseResult={"agentId": "a1"})
    main.save(project)
    child = Script("s", "a1").turn("task")

    async def story(tab):
        async with tab.opened():
            tab.served.call("add", origins=["Claude Code"])
            await tab.until(lambda runs: len(runs) == long.totals["runs"] + 1)
            child.save(project)
            await tab.until(lambda runs: "a1" in runs)
            (project / child.path).with_suffix(".meta.json").write_text('{"agentType": "Scout"}')
            await tab.until(lambda runs: runs["a1"].agent == "Scout")
        tab.wire.bytes_read = 0
        append(long.path, Script(long.session, second=10**8).turn("while-closed").data)
        async with tab.opened():
            await tab.until(lambda runs: "while-closed" in runs)
            await tab.settled()
        assert tab.wire.bytes_read < long.size / 2

    with serving(tmp_path) as served:
        tab = Tab(served)
        asyncio.run(story(tab))
    clean = Library(project, served.received)
    assert tab.library.stats() == clean.stats()
    assert tab.told[-1].problems == []


def test_what_was_deleted_returns_only_when_the_user_asks(tmp_path):
    named = tmp_path / "named"
    script = Script("s").turn("one")
    script.save(named)
    (named / "cut.json").write_text('{"secret')

    async def story(tab):
        async with tab.opened():
            await tab.settled()
            assert [(problem.path, "secret" in problem.cause) for problem in tab.told[-1].problems] == [
                (str(named / "cut.json"), False)
            ]
        await delete_runs(tab.library.database, [(await tab.runs())["one"]])
        script.turn("two").save(named)
        async with tab.opened():
            await tab.until(lambda runs: "two" in runs)
            assert "one" not in await tab.runs()
            tab.served.call("add", origins=[str(named)])
            await tab.until(lambda runs: "one" in runs)

    with serving(tmp_path, named) as served:
        asyncio.run(story(Tab(served)))


def test_the_token_is_not_sent_to_a_program_that_does_not_know_it(tmp_path, monkeypatch):
    monkeypatch.setattr(follower, "RETRY_SECONDS", 0)

    async def story(tab):
        async with tab.opened():
            await tab.until(lambda _: tab.told[-1].link is Connection.REFUSED)
            tab.served.process.terminate()
            await tab.until(lambda _: tab.told[-1].link is Connection.GONE)

    with serving(tmp_path) as served:
        tab = Tab(served, token="0" * 32)
        asyncio.run(story(tab))
    assert tab.wire.bearers
    assert tab.key.secret not in tab.wire.bearers


def due(name, minutes_old, unread, is_asked=False):
    return Due(Listed(name, "agent", Role.TRACE, unread or 0, -minutes_old * MINUTE, is_asked), unread)


def test_the_newest_come_first_but_a_huge_file_does_not_hold_up_its_day():
    backlog, batches = Backlog(), []
    backlog.add([due("last week", 10_000, 100), due("huge", 0, 500 * 10**6), due("now", 1, 100), due("same", 5, None)])
    backlog.add([due("morning", 200, 100), due("asked", 3, 100, is_asked=True)])
    while backlog:
        batches.append([file.path for file in backlog.next_batch()])
        backlog.finish(backlog.next_batch())
    assert batches == [["now", "same", "morning"], ["asked"], ["huge"], ["last week"]]


def test_time_left_follows_from_the_work_done_and_a_small_round_shows_none():
    now = 0
    backlog = Backlog(lambda: now)
    backlog.add([due("turn", 0, 100)])
    assert backlog.progress() is None
    backlog.finish(backlog.next_batch())
    backlog.add(due(str(number), number, BATCH_WORK) for number in range(4))
    assert backlog.progress() == Headway(4, 0, 0, None)
    now = 10
    backlog.finish(backlog.next_batch())
    assert backlog.progress() == Headway(4, 1, 0.25, 30)


def test_small_files_count_for_their_opening_and_the_first_give_no_estimate():
    now = 0
    backlog = Backlog(lambda: now)
    backlog.add([*(due(str(number), 0, 0) for number in range(10)), due("long", 1, 2**20), due("huge", 2, 10**8)])
    now, batch = 10, backlog.next_batch()
    done = backlog.work_done_of(batch, Report(files=11, files_done=10, size=2**20))
    assert done == pytest.approx(10 * WORK_TO_OPEN)
    assert backlog.progress(done, 10).seconds_left is None


ORIGINS = [
    TraceOrigin("Claude Code", "Claude Code", False, 1204, 2_100_000_000),
    TraceOrigin("/work/<b>", "/work/<b>", True, 1, 5),
    TraceOrigin("received", "OTLP receiver", True, 0, 0),
]


@pytest.mark.parametrize(
    ("state", "text"),
    [
        (CompanionState(Connection.LIVE, ORIGINS), "Live: &lt;b&gt;, OTLP"),
        (CompanionState(Connection.LIVE, ORIGINS * 3), "Live: 3 sources, OTLP"),
        (CompanionState(Connection.LIVE, progress=Headway(1204, 7, 0.1, 130)), "7 of 1,204 files · 3 min left"),
        (CompanionState(Connection.LIVE, progress=Headway(2, 1, 0.9, 0.2)), "1 of 2 files · 5 s left"),
        (CompanionState(Connection.LIVE, problem_count=3), "3 skipped"),
        (CompanionState(Connection.GONE), "Companion is off"),
    ],
)
def test_the_top_bar_says_how_things_stand(state, text):
    assert f">{text}<" in view.sign(state)


def test_the_dialog_lists_what_was_found_and_never_the_token():
    html = view.dialog(CompanionState(Connection.LIVE, ORIGINS), Key(1234, "f" * 32), "")
    assert "1,204 files, 2.1 GB" in html
    assert "http://127.0.0.1:1234" in html
    assert "<b>" not in html
    assert "ffff" not in html
