"""From files to History: a call's context is what the model saw."""

import pytest

from runtree.analysis.branches import detours_of
from runtree.analysis.context import branch_behind, context_of
from runtree.analysis.family import Family
from runtree.analysis.history import Conversation, Fork, branch_through, forks_between, rows_of_context
from runtree.analysis.lineage import build_lineage
from runtree.model import Kind
from tests.generate import codex
from tests.laws import assert_same, clean, piecemeal
from tests.library import Library
from tests.unit.formats.claude_code.script import Script
from tests.unit.test_laws import assert_rebuilds


def outlines_of(library):
    return {run.key: library.outline(run) for run in library.runs()}


def context_of_last(library, run_id, kind=Kind.MODEL):
    run, outlines = library.run(run_id), outlines_of(library)
    event = [event for event in outlines[run.key] if event.kind is kind][-1]
    branch = branch_behind(run, library.runs())
    return context_of(event, branch, outlines, detours_of(branch, library.runs()))


def said(library, context):
    return [block.text for message in context.messages for block in library.content(*message)]


def rollout(folder, *parts):
    (folder / "rollout.jsonl").write_bytes(codex.as_lines(codex.meta("thread"), *parts))
    return Library(folder)


def test_after_a_compaction_the_context_is_its_whole_replacement_history(tmp_path):
    history = [("user", "A"), ("developer", "Be careful"), ("user", "<environment_context>x"), ("user", "B")]
    items = [codex.message(*each)["payload"] for each in [*history, ("user", "Summary: So far")]]
    compacted = codex.record("compacted", message="So far", replacement_history=items)
    library = rollout(tmp_path, codex.turn("one", "A", 100), codex.turn("two", "B", 200, [compacted]))
    context = context_of_last(library, "two")
    assert said(library, context) == [*(text for _, text in history), "So far"]
    assert (context.messages[0].run.id, context.unfound) == ("one", 0)
    before = context_of_last(library, "two", Kind.COMPACTION)
    assert (len(before.messages), [each.event.preview for each in before.replaced]) == (5, ["Done: A"])


def test_instructions_outlast_the_rollback_of_the_first_turn(tmp_path):
    first = [codex.message("developer", "Be careful"), *codex.turn("one", "A", 100)]
    library = rollout(tmp_path, first, codex.event("thread_rolled_back", num_turns=1), codex.turn("two", "B", 200))
    assert said(library, context_of_last(library, "two")) == ["Be careful", "B"]


@pytest.fixture
def rewound_at_once(tmp_path):
    script = Script().chain("attachment", "start", attachment={"type": "hook_additional_context", "content": "Rules"})
    return Library(script.turn("tried").turn("instead", parentUuid="start").turn("next").save(tmp_path))


def lines(rows):
    def line(turn, item):
        if item is None or isinstance(item, Fork):
            return "fork" if item else f"# {turn.run.id}"
        return item.id + " (abandoned)" * (turn.run.rewound and item.id not in turn.shared)

    return [line(*row) for row in rows]


def test_the_sessions_start_is_in_the_context_of_every_first_prompt(rewound_at_once):
    context = context_of_last(rewound_at_once, "next")
    assert context.is_whole
    assert lines(rows_of_context(context))[:3] == ["start", "# instead", "instead"]
    assert lines(rows_of_context(context_of_last(rewound_at_once, "tried")))[1:3] == ["start", "tried (abandoned)"]


@pytest.mark.parametrize(("branch", "prompt"), [("instead", "instead"), ("tried", "tried (abandoned)")])
def test_the_sessions_start_stands_above_the_fork(rewound_at_once, branch, prompt):
    runs, outlines = rewound_at_once.runs(), outlines_of(rewound_at_once)
    tops = branch_through(runs, [rewound_at_once.run(branch).key])
    family = Family(runs, build_lineage(runs), outlines)
    rows = lines(Conversation(family, tops, outlines, forks_between(runs), with_headings=True).rows)
    assert rows[:4] == ["start", "fork", f"# {branch}", prompt]
    assert rows.count("start") == 1


def command(script, uuid, **fields):
    return script.user(f"<command-name>/{uuid}</command-name>", uuid, **fields)


def detour():
    """Two turns are taken back, and a local command comes before the next prompt."""
    script = command(Script().turn("a").turn("b").turn("c"), "model", parentUuid="a-answer")
    return script.user("<local-command-stdout>Set</local-command-stdout>", "set").turn("d")


def seen(library, run_id, kind=Kind.MODEL):
    context = context_of_last(library, run_id, kind)
    assert context.is_whole and not context.is_inferred
    return " ".join(message.event.id for message in context.messages)


def history(library, branch):
    runs, outlines = library.runs(), outlines_of(library)
    tops, family = branch_through(runs, [library.run(branch).key]), Family(runs, build_lineage(runs), outlines)
    return lines(Conversation(family, tops, outlines, forks_between(runs), with_headings=True).rows)


def test_a_command_after_a_rewind_comes_before_the_next_prompt(tmp_path):
    library = Library(detour().turn("e").save(tmp_path))
    assert seen(library, "e") == "a a-answer model set d d-answer e"
    assert lines(rows_of_context(context_of_last(library, "d")))[3:6] == ["model", "set", "# d"]
    assert history(library, "e")[3:7] == ["fork", "model", "set", "# d"]
    assert history(library, "c")[-3:] == ["c-answer (abandoned)", "model", "set"]


def test_such_commands_outlast_further_rewinds(tmp_path):
    script = command(detour().turn("e", parentUuid="set"), "cost", parentUuid="set").turn("f")
    library = Library(script.save(tmp_path))
    assert [run.id for run in library.runs() if not run.rewound] == ["a", "f"]
    assert (seen(library, "e"), seen(library, "f")) == ("a a-answer model set e", "a a-answer model set cost f")


def test_a_command_after_the_first_prompt_is_taken_back(tmp_path):
    script = command(command(Script(), "start").turn("a"), "model", parentUuid="start").turn("b")
    library = Library(script.save(tmp_path))
    assert seen(library, "b") == "start model b"
    assert history(library, "b")[:4] == ["start", "fork", "model", "# b"]


def test_a_compaction_after_a_rewind_replaces_what_the_rewind_left(tmp_path):
    boundary = {"subtype": "compact_boundary", "parentUuid": None, "logicalParentUuid": "a-answer"}
    library = Library(Script().turn("a").turn("b").chain("system", "cut", **boundary).turn("c").save(tmp_path))
    assert (seen(library, "b", Kind.COMPACTION), seen(library, "c")) == ("a a-answer", "cut c")


def test_a_context_is_not_whole_without_the_run_that_holds_such_a_command(tmp_path):
    library = Library(detour().save(tmp_path))
    run, outlines = library.run("d"), outlines_of(library)
    assert not context_of(outlines[run.key][-1], branch_behind(run, library.runs()), outlines).is_whole


def test_such_commands_keep_the_laws(monkeypatch):
    files = {"s.jsonl": command(detour(), "cost", parentUuid="set").turn("e").turn("f").data}
    for seed in range(6):
        assert_same(piecemeal(files, seed), clean(files))
    assert_rebuilds(files, monkeypatch)
