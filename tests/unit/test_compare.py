"""Runs are written as text: steps apart by spaces, parallel calls by `+`. `read:a!` failed, and `.` only talks."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import LCSseq_py

from runtree.analysis.compare import figures, matching
from runtree.analysis.compare.alignment import Change, Stage, compare
from runtree.analysis.compare.folding import Fold, folded
from runtree.analysis.compare.suggestions import Relation, suggest
from runtree.formats.outline import digest
from runtree.model import Flag, Kind, Run, Status
from tests.unit.families import error, family, model, run, tool


def did(id, script, first=1, **fields):
    events = []
    for step, calls in enumerate(script.split(), first):
        events.append(model(f"{id}-m{step}", step=step))
        for at, call in enumerate([] if calls == "." else calls.split("+")):
            name, _, argument = call.rstrip("!").partition(":")
            event = tool(f"{id}-{step}.{at}", name=name, step=step, digest=digest(argument), failed=call.endswith("!"))
            event.kind = Kind.SPAWN if name == "agent" else Kind.TOOL
            events.append(event)
    return run(id, *events, **fields)


def compared(a, b):
    return compare(family(did("a", a)), family(did("b", b)))


def pairs(comparison):
    rows = [row for row in comparison.rows if row.stage is Stage.STEP]
    return " ".join(
        f"{row.a.number if row.a else '-'}{'~' if row.differs else '='}{row.b.number if row.b else '-'}" for row in rows
    )


@pytest.mark.parametrize(
    ("a", "b", "aligned", "first"),
    [
        ("read edit .", "read edit .", "1=1 2=2 3=3", None),
        ("read:a+read:b+grep", "grep+read:b+read:a", "1=1", None),
        ("read test", "read test!", "1=1 2~2", 2),
        ("read:a test", "read:b test", "1~1 2=2", 1),
        ("read test", "read grep test", "1=1 -~2 2=3", 2),
        ("read grep test", "read test", "1=1 2~- 3=2", 2),
        ("read+read", "read", "1~1", 1),
        ("read:a+grep test", "ls read:a test", "-~1 1~2 2=3", 1),
        ("edit:a test", "ls edit:b test", "-~1 1~2 2=3", 1),
        ("read .", "read test .", "1=1 -~2 2=3", 2),
        ("read .", "read test", "1=1 2~2", 2),
        (". read", "read", "1=- 2=1", None),
        ("test! test! test!", "test! test! test! test! test", "1=1 2=2 3=3 -~4 -~5", 4),
        ("", "read", "-~1", 1),
        ("", "", "", None),
    ],
)
def test_alignment(a, b, aligned, first):
    comparison = compared(a, b)
    assert (pairs(comparison), comparison.first_divergence) == (aligned, first)


@pytest.mark.parametrize(
    ("a", "b", "change"),
    [
        ("x+y", "y+x", Change.SAME),
        ("x", "x!", Change.OUTCOME),
        ("x:1", "x:2!", Change.ARGUMENTS),
        ("x", "x+y", Change.TOOLS),
        ("x", "", Change.ONLY_A),
    ],
)
def test_a_row_names_its_change(a, b, change):
    assert compared(a, b).rows[1].change is change


def test_parallel_calls_pair_with_their_closest_partner():
    row = compared("read:a+read:b+read:c+ls", "grep+read:d+read:b!+read:a").rows[1]
    assert [(pair.a and pair.a.event.id, pair.b and pair.b.event.id, pair.change) for pair in row.calls] == [
        ("a-1.1", "b-1.2", Change.OUTCOME),
        ("a-1.2", "b-1.1", Change.ARGUMENTS),
        ("a-1.3", "b-1.0", Change.TOOLS),
        ("a-1.0", "b-1.3", Change.SAME),
    ]


def test_a_planning_step_does_not_shift_the_numbers():
    comparison = compare(family(did("a", ". read edit", first=0)), family(did("b", "read test")))
    assert (pairs(comparison), comparison.first_divergence) == ("0=- 1=1 2~2", 2)


def test_calls_outside_any_step_are_counted_in_order():
    a = run("a", tool("1", name="read"), tool("2", name="edit"))
    b = run("b", tool("1", name="read"), tool("2", name="test"))
    assert compare(family(a), family(b)).first_divergence == 2


def test_arguments_are_left_out_where_one_source_did_not_keep_them():
    bare = run("b", model("m", step=1), tool("t", name="read", step=1))
    comparison = compare(family(did("a", "read:a")), family(bare))
    assert (comparison.differences, comparison.without_arguments) == ([], True)


def delegating(side, *scripts, script="read agent:x+agent:y test"):
    children = [
        did(f"{side}{at}", each, parent=side, spawn_event=f"{side}-2.{at}", title="Look")
        for at, each in enumerate(scripts)
    ]
    return family(did(side, script), *children)


def test_subagents_are_paired_by_their_calls_and_can_part_first():
    a = delegating("a", "ls grep edit", "read")
    b = delegating("b", "read", "ls grep edit!", script="read agent:y+agent:x test!")
    comparison = compare(a, b)
    path = comparison.path(comparison.differences[0])
    assert [(row.a.run.id, row.b.run.id, row.number) for row in path] == [("a", "b", 2), ("a0", "b1", 3)]
    assert (comparison.first_divergence, len(comparison.differences)) == (2, 2)


def test_a_subagent_with_no_counterpart_is_shown():
    comparison = compare(delegating("a", "ls", "ls"), delegating("b", "ls"))
    [lone] = [at for at, row in enumerate(comparison.rows) if row.b is None]
    assert (comparison.lone_subagents, comparison.rows[lone].a.run.id) == (1, "a1")
    assert lone in folded(comparison)


def test_children_with_no_known_call_are_paired_by_title():
    a = family(did("a", "x"), did("a1", "ls", parent="a", title="One"), did("a2", "cat", parent="a", title="Two"))
    b = family(did("b", "x"), did("b2", "cat", parent="b", title="Two"), did("b1", "ls", parent="b", title="One"))
    assert compare(a, b).differences == []


def test_an_unread_outline_is_not_taken_for_an_empty_one():
    b = delegating("b", "ls")
    del b.outlines["b0"]
    comparison = compare(delegating("a", "ls"), b)
    assert (comparison.unread, comparison.differences) == (1, [])


def test_subagents_nest_deeper_than_python_recurses():
    def chain(side, last):
        ids = [f"{side}{at}" for at in range(1500)]
        links = [{}, *({"parent": parent, "spawn_event": f"{parent}-1.0"} for parent in ids)]
        return family(
            *(did(id, last if id == ids[-1] else "agent", **link) for id, link in zip(ids, links, strict=False))
        )

    comparison = compare(chain("a", "x"), chain("b", "y"))
    assert [comparison.rows[at].depth for at in comparison.differences] == [1499]
    assert len(folded(comparison)) == len(comparison.rows)


def test_equal_stretches_fold_up_to_the_step_before_a_difference():
    comparison = compared("a b c d e f g h", "a b c d x f g h")
    assert folded(comparison) == [0, Fold(1, 4, 0, 3, 0), 4, 5, Fold(6, 9, 0, 3, 0), 9]
    assert folded(comparison, {6, 7, 8}) == [0, Fold(1, 4, 0, 3, 0), 4, 5, 6, 7, 8, 9]


def test_equal_subagents_fold_with_the_step_that_launched_them():
    comparison = compare(delegating("a", "ls", "cat"), delegating("b", "ls", "cat"))
    assert folded(comparison) == [0, Fold(1, 10, 0, 3, 2), 10]


def test_an_error_on_one_side_is_not_folded_away():
    b = did("b", "a b c d e")
    b[1].append(error("overloaded", step=3))
    assert folded(compare(family(did("a", "a b c d e")), family(b))) == [
        0,
        Fold(1, 3, 0, 2, 0),
        3,
        Fold(4, 6, 0, 2, 0),
        6,
    ]


SCRIPTS = st.lists(st.sampled_from([".", "x", "x!", "x:1", "y", "x+y", "y+x", "y+z"]), max_size=12).map(" ".join)


@given(SCRIPTS, SCRIPTS)
def test_every_step_appears_once_and_in_order(a, b):
    comparison = compared(a, b)
    rows = [row for row in comparison.rows if row.stage is Stage.STEP]
    assert [row.a.number for row in rows if row.a] == list(range(1, len(a.split()) + 1))
    assert [row.b.number for row in rows if row.b] == list(range(1, len(b.split()) + 1))
    covered = [at for item in folded(comparison) for at in (range(*item[:2]) if isinstance(item, Fold) else [item])]
    assert covered == list(range(len(comparison.rows)))


@given(SCRIPTS, SCRIPTS)
def test_runs_part_after_all_that_they_begin_with(a, b):
    a, b = ([sorted(step.split("+")) for step in script.split() if step != "."] for script in (a, b))
    shared = next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
    comparison = compared(*(" ".join(map("+".join, steps)) for steps in (a, b)))
    assert comparison.first_divergence == (None if a == b else shared + 1)


@given(*[st.lists(st.integers(0, 3), max_size=150)] * 2)
def test_the_extension_matches_as_the_terminal_does(a, b):
    """The extension has only the library's pure Python."""
    pure = [(block.a, block.b, block.size) for block in LCSseq_py.editops(a, b).as_matching_blocks()]
    assert matching.common_stretches(a, b) == pure


def test_figures_count_subagents_and_inherited_work_and_keep_unknown_apart():
    a = family(
        run(
            "a", model("1", step=1, usage=(100, 10, None, None, 0.5), flags=Flag.INHERITED), started_at=0, ended_at=900
        ),
        run("child", model("2", step=1, usage=(20, 5)), parent="a"),
    )
    b = family(run("b", model("1", step=1, usage=(200, 10, None, None, 0.75))))
    found = {figure.name: figure for figure in figures.overall(a, b)}
    assert [found[name].change for name in ("tokens", "cost", "subagents", "time", "cacheRead")] == [
        75,
        0.25,
        -1,
        None,
        None,
    ]
    assert (found["cost"].a.partial, found["cost"].b.partial) == (True, False)


def test_a_steps_time_includes_its_tools_and_counts_overlap_once():
    a = run("a", model("m", 0, 100, step=1), tool("x", 100, 400, step=1), tool("y", 100, 300, step=1))
    b = run("b", model("m", 5000, 5150, step=1))
    assert figures.of_step(compare(family(a), family(b)).rows[1])[0].change == -250


def record(key, session="s", **fields):
    return Run("test", key, key, session, key=key, **fields)


def suggested(run, *others, parent=None):
    return [(each.relation, each.run.key) for each in suggest(run, parent, [run, *others])]


def test_suggestions_name_each_run_once():
    this = record("this", title="Fix it", thread="t", branch_point="p", status=Status.FAILED)
    branch = record("branch", title="Fix it", thread="t", branch_point="p")
    failed = record("failed", "other", title="Fix it", status=Status.FAILED)
    worked = record("worked", "other", title="Fix it", status=Status.DONE, started_at=9)
    parent, copy = record("parent", title="Fix it"), record("copy", title="Fix it", is_copy=True)
    assert suggested(this, branch, failed, worked, worked, parent, copy, record("stranger"), parent=parent) == [
        (Relation.BRANCH, "branch"),
        (Relation.SAME_TASK, "worked"),
        (Relation.SAME_TASK, "failed"),
        (Relation.PARENT, "parent"),
    ]


def test_a_fork_and_the_turn_that_it_replaced_are_branches():
    turn, fork = record("second", follows="first"), record("fork", "new", parent_id="first", parent_session="s")
    assert suggested(turn, fork) == [(Relation.BRANCH, "fork")]
    assert suggested(fork, turn) == [(Relation.BRANCH, "second")]


def test_runs_with_no_title_have_no_task_in_common():
    assert suggested(record("a"), record("b")) == []
