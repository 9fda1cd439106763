"""OpenCode's sessions, in each of its containers."""

import copy
import gzip
import json

import pytest

from runtree.formats import FORMATS, databases, limits
from runtree.formats.limits import InputError
from runtree.formats.opencode.tables import TABLES
from runtree.model import Action, Effect, Flag, Kind, Part, Status, Totals, Usage
from tests.generate.opencode import SECRET, Database, Session, second_version, text, tokens
from tests.laws import as_file, assert_same, clean, files_in, piecemeal
from tests.library import Library
from tests.unit.formats.promises import assert_matches_expected, assert_refuses_other_samples
from tests.unit.formats.rollouts import blocks, of_kind, problems, read, said, shown
from tests.unit.test_laws import assert_rebuilds


@pytest.fixture
def database(tmp_path):
    made = Database(tmp_path / "opencode/opencode.db")
    yield made
    made.close()


def work():
    return Session().user("Build it").call("bash", {"command": "make"}, "No rule", exit=2).step(text("Done"))


def summary(library):
    return [(run.id, run.title, run.status, run.totals, run.session_title, run.follows) for run in library.runs()]


def causes(library):
    return [problem.cause for problem in library.report.problems]


def test_the_samples_give_the_expected_figures(samples):
    assert_matches_expected(samples, "opencode")


def test_it_refuses_the_other_samples(samples):
    assert_refuses_other_samples(samples, "opencode")


def test_a_run_has_its_task_steps_and_answer():
    [recording] = read(work().data)
    run, (_, model, tool, _) = recording.run, shown(recording)
    assert (run.id, run.session, run.title, run.project) == ("msg_a000", "ses_a", "Build it", "/app")
    assert (run.status, run.status_word, run.session_title) == (Status.DONE, "stop", "Work")
    assert (run.duration, model.duration, tool.duration) == (6000, 1000, 1000)
    assert (tool.action, tool.command, tool.error) == (Action.RUN, "make", "Exit code 2: No rule")
    assert said(recording, run.answer_event) == [(Part.ANSWER, "Done")]
    assert Totals.of(recording.events).usage == Usage(20, 14, 200, 40, 0.02)
    assert FORMATS["opencode"].resume(run) == ["opencode", "--session", "ses_a"]


@pytest.mark.parametrize(("total", "output"), [(137, 7), (135, 5), (None, 5)])
def test_the_total_says_whether_the_output_includes_reasoning(total, output):
    [recording] = read(Session().user("Go").step(counts=tokens(total=total)).data)
    assert Totals.of(recording.events).output == output


@pytest.mark.parametrize(("name", "status"), [("MessageAbortedError", Status.INTERRUPTED), ("APIError", Status.FAILED)])
def test_a_call_that_broke_off_is_counted_with_unknown_tokens(name, status):
    session = Session().user("Go").step(counts={"input": 0, "output": 0}, error={"name": name})
    session.messages[-1]["parts"] = []
    [recording] = read(session.data)
    totals = Totals.of(recording.events)
    assert (recording.run.status, recording.run.status_word, totals.model_calls, totals.input) == (
        status,
        name,
        1,
        None,
    )


def test_a_cut_off_answer_fails_its_run():
    assert read(Session().user("Go").step(finish="length").data)[0].run.status is Status.FAILED


def test_the_users_own_command_is_no_model_call():
    session = Session().turn("Hi").user(text("The user ran a tool", synthetic=True)).call("bash", {"command": "ls"})
    session.messages[-1]["parts"] = session.messages[-1]["parts"][1:2]
    del session.messages[-1]["info"]["tokens"]
    [recording] = read(session.data)
    assert (recording.run.status, Totals.of(recording.events).model_calls) == (Status.DONE, 1)


def test_changes_take_what_their_results_record():
    session = Session().user("Go").call("write", {"filePath": "f", "content": "x"}, exists=False)
    session.call("edit", {"filePath": "f", "oldString": "x", "newString": "y"}, filediff={"before": "x", "after": "y"})
    [recording] = read(session.data)
    written, edited = (block.change for name in ("call1", "call2") for block in blocks(recording, name) if block.change)
    assert (written.effect, written.after, edited.before, edited.after) == (Effect.CREATE, "x", "x", "y")


def test_a_compaction_stays_inside_its_turn():
    session = Session().user("Go").call("read", {"filePath": "f"}).compact(tail_start_id="msg_a001")
    [recording] = read(session.step(text("Done")).data)
    [compaction] = of_kind(recording, Kind.COMPACTION)
    assert (said(recording, compaction), compaction.kept[:2]) == ([(Part.SUMMARY, "So far")], ["msg_a001", "call1"])
    assert [bool(call.flags & Flag.SIDE_CALL) for call in of_kind(recording, Kind.MODEL)] == [False, True, False]


def test_each_turn_of_a_subagent_is_under_the_call_that_gave_it(monkeypatch):
    parent = Session().user("Go")
    for prompt in ("Look", "Again"):
        parent.call("task", {"prompt": prompt}, sessionId="ses_b")
    child = Session("b", 2, parentID="ses_a", title="Look (@explore subagent)").turn("Look").turn("Again")
    uncalled = Session("c", 3, parentID="ses_a").turn("Unasked")
    files = {f"{each.id}.json": each.data for each in (parent, child, uncalled)}
    placed = {run.title: (run.parent_id, run.spawn_event, run.agent) for run in clean(files).runs()}
    assert placed == {
        "Go": (None, None, ""),
        "Look": ("msg_a000", "call1", "explore"),
        "Again": ("msg_a000", "call2", "explore"),
        "Unasked": ("msg_a000", None, "subagent"),
    }
    assert_rebuilds(files, monkeypatch)


def test_a_fork_counts_its_copies_once(monkeypatch):
    origin, fork = work().compact(), Session("f", 100)
    fork.messages = json.loads(json.dumps(origin.messages).replace("_a0", "_f0"))
    assert clean({"f.json": fork.data}).counts()["modelCalls"] == 0
    files = {"a.json": origin.data, "f.json": fork.turn("Further").data}
    library = clean(files)
    assert library.counts()["modelCalls"] == 4
    assert [run.parent_id for run in library.runs() if run.title == "Further"] == ["msg_a000"]
    assert_rebuilds(files, monkeypatch)


def test_an_undo_can_be_redone_and_what_opencode_deletes_stays():
    session, library = Session().turn("One").turn("Two"), clean({})

    def rewound(**info):
        session.info = (
            session.info | {"revert": None, "time": {**session.info["time"], "updated": session.tick()}} | info
        )
        library.add_files([as_file("s.json", session.data)])
        return {run.title: run.rewound for run in library.runs()}

    assert rewound(revert={"messageID": "msg_a002"}) == {"One": False, "Two": True}
    assert rewound() == {"One": False, "Two": False}
    rewound(revert={"messageID": "msg_a002"})
    del session.turn("Three").messages[2:4]
    assert rewound() == {"One": False, "Two": True, "Three": False}


def test_the_latest_state_stands_in_any_order():
    session, states = work().turn("More"), []
    for length in range(1, len(session.messages) + 1):
        unfinished = copy.deepcopy(session.messages[:length])
        unfinished[-1]["info"]["time"].pop("completed", None)
        unfinished[-1]["parts"].pop()
        states += [session.export | {"messages": each} for each in (unfinished, session.messages[:length])]
    for order in (states, states[::-1]):
        library = clean({})
        for state in order:
            library.add_files([as_file("s.json", json.dumps(state).encode())])
        assert_same(library, clean({"s.json": session.data}))


def test_redacted_ids_do_not_merge_messages():
    data = work().turn("More").data.decode()
    for name in ("msg_a000", "msg_a001", "msg_a002", "msg_a003", "msg_a004", "call1"):
        data = data.replace(f'"{name}"', '"REDACTED"')
    assert [Totals.of(each.events).model_calls for each in read(data.encode())] == [2, 1]


def test_a_bad_count_is_reported_by_its_message():
    data = Session().user("Go").step(counts=tokens(fresh="many")).data
    assert problems(data) == ["msg_a001: tokens.input is not a count, so it is unknown"]


def test_every_container_gives_the_same_runs_and_together_they_give_them_once(database):
    session = work().turn("More")
    database.save(session)
    expected, copied = summary(clean({"s.json": session.data})), files_in(database.path.parent)
    assert summary(Library(database.path)) == summary(clean(copied)) == summary(clean(session.folder)) == expected
    together = copied | session.folder | {"s.json": session.data}
    assert summary(clean(together)) == expected
    assert_same(clean(dict(reversed(together.items()))), clean(together))


@pytest.mark.parametrize("seed", [2, 4, 18, 30])
def test_the_folder_may_come_in_any_order(seed):
    files = work().turn("More").turn("Last").folder
    assert_same(piecemeal(files, seed), clean(files))


def test_a_broken_part_and_a_lone_session_file_are_reported():
    files = work().folder | {"storage/part/msg_a002/prt_a002001.json": b"{"}
    [cause] = causes(clean(files))
    assert cause.startswith("part/msg_a002/prt_a002001.json: not valid JSON")
    assert "import the whole `storage` folder" in causes(clean({"ses_a.json": json.dumps(work().info).encode()}))[0]


def test_a_database_is_read_while_it_is_written_and_is_left_as_it_was(database):
    session = work()
    library = Library(database.save(session).path)
    database.save(session.turn("More")).run("begin; delete from message;")
    library.add(database.path)
    assert [run.title for run in library.runs()] == ["Build it", "More"]
    assert SECRET.encode() not in b"".join(record for full in library.full_runs() for record in full.records)
    database.close()
    before = files_in(database.path.parent)
    assert len(Library(database.path).runs()) == 2
    assert files_in(database.path.parent) == before


def test_no_other_table_can_be_read(database):
    database.run("drop table part; create view part as select * from account;")
    with databases.in_place(database.path, TABLES.names) as opened:
        assert list(opened.select("account")) == list(opened.select("part")) == []
    with pytest.raises(InputError, match="prohibited"), databases.in_place(database.path, TABLES.names) as opened:
        list(opened.select("session", "join account"))


def test_an_upgraded_session_is_read_once_from_its_new_rows(database, monkeypatch):
    database.save(Session("c").turn("List")).save(second_version(), "session_v2").close()
    [full] = Library(database.path).full_runs()
    assert (full.run.title, full.run.status, full.run.totals.usage[:4]) == ("List", Status.DONE, (20, 14, 200, 40))
    kinds = [event.kind for event in full.events[:5]]
    assert kinds == [Kind.PROMPT, Kind.MODEL, Kind.TOOL, Kind.COMPACTION, Kind.MODEL]
    assert (full.events[2].exit_code, full.contents[2][-1].text) == (0, "a.c")
    assert_rebuilds(files_in(database.path.parent), monkeypatch)


def test_a_bad_database_is_refused_with_its_cause(database, monkeypatch):
    database.save(work()).run("update part set data = '{' where id = 'prt_a002001'")
    database.close()
    data = database.path.read_bytes()
    renamed = clean({"backup/old.sqlite.gz": gzip.compress(data)})
    assert (len(renamed.runs()), causes(renamed)[0][:31]) == (1, "row prt_a002001: not valid JSON")
    assert "choose both files" in causes(clean({"opencode.db": data}))[0]
    assert "cut short" in causes(clean({"a/opencode.db": data[:-5]}))[0]
    assert "could not be read" in causes(clean({"a/opencode.db": data[:8192]}))[0]
    monkeypatch.setattr(limits, "DATABASE_BYTES", 4096)
    assert "`runtree open`" in causes(clean({"a/opencode.db": data}))[0]
