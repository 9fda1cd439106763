"""A file that is being written: what one more turn costs, and reading on when the file changes under a read."""

import asyncio
import json
from dataclasses import replace
from io import BytesIO

import pytest

from runtree.formats import FORMATS, files
from runtree.formats.source import Source
from runtree.store.importer import Importer
from tests.generate import codex, otlp
from tests.laws import as_file, assert_same, clean
from tests.library import Library
from tests.unit.formats.claude_code.script import Script
from tests.unit.test_laws import SESSION

MAIN = f"p/{SESSION}.jsonl"


def claude_session(turns):
    script = Script(SESSION).user("Go", "go").call("c", "Agent").result("c", toolUseResult={"agentId": "a1"})
    for number in range(turns):
        script.turn(f"t{number}")
    return {f"p/{SESSION}/subagents/agent-a1.jsonl": Script(SESSION, "a1", second=2).turn("a").data, MAIN: script.data}


def codex_session(turns):
    top, child = codex.uuid7(0), codex.uuid7(1, 7)
    made = [codex.turn(codex.uuid7(n), "Go", 100 * n, codex.spawn("c", child) * (n == 1)) for n in range(1, turns)]
    own = codex.as_lines(codex.child_meta(child, top), codex.turn(codex.uuid7(1, 8), "Look", 100))
    return {"s/child.jsonl": own, MAIN: codex.as_lines(codex.meta(top), *made)}


def rows_touched_by_one_more_turn(session, turns):
    library, touched = clean(session(turns)), []
    for name, counted in {
        "get": lambda _, keys: keys,
        "find": lambda ranges: ranges,
        "write": lambda rows: rows,
    }.items():

        async def counting(*arguments, method=getattr(library.database, name), counted=counted):  # noqa: B008
            touched.extend(counted(*arguments))
            return await method(*arguments)

        setattr(library.database, name, counting)
    report = library.add_files([as_file(MAIN, session(turns + 1)[MAIN])])
    count = len(touched)
    assert (report.added, report.unchanged >= turns - 2) == (1, True)
    assert_same(library, clean(session(turns + 1)))
    return count


@pytest.mark.parametrize("session", [claude_session, codex_session])
def test_one_more_turn_touches_as_many_rows_in_a_long_session_as_in_a_short(session):
    assert rows_touched_by_one_more_turn(session, 30) == rows_touched_by_one_more_turn(session, 150)


@pytest.mark.parametrize(("name", "session"), [("claude-code", claude_session), ("codex", codex_session)])
def test_a_checkpoint_grows_by_a_few_bytes_a_turn(name, session):
    def size(turns):
        source = Source(MAIN, BytesIO(session(turns)[MAIN]))
        assert len(list(FORMATS[name].read(source))) >= turns - 1
        return len(repr(source.checkpoint))

    assert size(300) - size(100) < 200 * 25


class Changing:
    """A file that, like Chrome's, refuses every read once so many bytes have been read of it."""

    def __init__(self, data, allowance):
        self.data, self.allowance, self.read, self.renewals = data, allowance, 0, 0

    def file(self, has_handle):
        left = [self.allowance]
        changing = self

        class Stream(BytesIO):
            def read1(self, size=-1):
                if left[0] <= 0:
                    raise OSError("it has changed")
                piece = super().read(size)
                left[0] -= len(piece)
                changing.read += len(piece)
                return piece

        async def renew():
            self.renewals += 1
            return self.file(has_handle)

        return replace(as_file(MAIN, self.data), open=lambda: Stream(self.data), renew=renew if has_handle else None)


@pytest.fixture
def long_file(monkeypatch):
    monkeypatch.setattr(files, "MIB", 4096)  # the size of one read
    return claude_session(300)[MAIN]


def test_a_file_that_changes_under_the_read_is_taken_afresh_and_read_on(long_file):
    changing, library = Changing(long_file, len(long_file) // 3), Library()
    report = library.add_files([changing.file(has_handle=True)])
    assert (report.added, report.problems) == (301, [])
    assert changing.renewals >= 3
    assert changing.read < 2 * len(long_file)
    assert_same(library, clean({MAIN: long_file}))


def test_without_a_handle_what_was_read_is_kept_and_the_next_import_reads_on(long_file):
    changing, library = Changing(long_file, len(long_file) * 3 // 4), Library()
    report = library.add_files([changing.file(has_handle=False)])
    assert 150 < report.added < 301
    assert [each.cause for each in report.problems] == [
        "only its beginning is stored, for the rest could not be read: it has changed"
    ]
    assert library.add_files([changing.file(has_handle=False)]).problems == []
    assert_same(library, clean({MAIN: long_file}))


def test_spans_are_read_on_too(long_file):
    data = b"".join(json.dumps(otlp.request([otlp.agent(1, trace=n)])).encode() + b"\n" for n in range(1, 600))
    changing, library = Changing(data, len(data) * 2 // 3), Library()
    assert (library.add_files([changing.file(has_handle=True)]).added, changing.renewals > 0) == (599, True)


def test_a_file_that_can_never_be_read_is_given_up_with_its_cause(long_file):
    [problem] = Library().add_files([Changing(long_file, 0).file(has_handle=True)]).problems
    assert (problem.path, problem.cause) == (MAIN, "could not be read: it has changed")


def test_recordings_can_be_taken_in_with_no_file():
    data, library = Script(SESSION).turn("one").turn("two").data, Library()
    recordings = FORMATS["claude-code"].read(Source(MAIN, BytesIO(data)))
    assert asyncio.run(Importer(library.database).take(recordings, MAIN)).added == 2
    assert_same(library, clean({MAIN: data}))
