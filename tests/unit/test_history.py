"""Branches, context and hand-offs."""

from runtree.analysis.context import branch_behind, context_of
from runtree.analysis.family import Place
from runtree.analysis.handoff import HandOff, launches, share_of
from runtree.analysis.history import Conversation, Fork, branch_through, forks_between, opened_to, way_to
from runtree.model import Block, Event, Flag, Kind, Part, Status
from tests.unit.families import family, model, run, tool


def prompt(id, **fields):
    return Event(id, Kind.PROMPT, **fields)


def chain(*events, after=None):
    """Each follows the one before it, unless it names its own parent."""
    for event in events:
        event.history_parent, after = event.history_parent or after, event.id
    return events


def turn(id, position, follows=None, *events, **fields):
    return run(id, *events, thread="main", position=position, follows=follows, **fields)


def lines(runs, toggled=(), **options):
    rows = Conversation(runs, runs.runs[:1], runs.outlines, toggled=toggled, **options).rows
    return ["  " * turn.depth + _line(turn, item) for turn, item in rows]


def _line(turn, item):
    if isinstance(item, Fork):
        return f"fork {item.taken + 1}/{len(item.branches)}"
    return f"# {turn.run.id}" if item is None else item.id + " (abandoned)" * (item.id in turn.abandoned)


def context(runs, run_id, event_id):
    [event] = [event for event in runs.outlines[run_id] if event.id == event_id]
    return context_of(event, branch_behind(runs.by_key[run_id], runs.runs), runs.outlines)


def ids(messages):
    return " ".join(message.event.id for message in messages)


def rewound():
    return family(
        turn("first", 0, None, *chain(prompt("p1"), model("m1"))),
        turn("tried", 1, "first", *chain(prompt("p2"), model("m2"), after="m1"), branch_point="m1", rewound=True),
        turn("more", 2, "tried", *chain(prompt("p3"), model("m3"), after="m2"), rewound=True),
        turn("instead", 3, "first", *chain(prompt("p4"), model("m4"), after="m1"), branch_point="m1"),
    )


def test_a_session_is_read_along_the_live_branch_unless_another_is_wanted():
    runs = sorted(rewound().runs, key=lambda run: run.position)
    assert [run.id for run in branch_through(runs)] == ["first", "instead"]
    assert [run.id for run in branch_through(runs, ["tried"])] == ["first", "tried", "more"]
    assert [run.id for run in branch_through(runs, ["more"])] == ["first", "tried", "more"]


def test_a_fork_offers_every_branch_and_marks_the_abandoned():
    forks = forks_between(rewound().runs)
    assert {key: fork.taken for key, fork in forks.items()} == {"tried": 0, "instead": 1}
    assert [(each.run.id, each.is_abandoned) for each in forks["tried"].branches] == [
        ("tried", True),
        ("instead", False),
    ]


def test_a_fork_inside_a_run_keeps_both_branches_readable():
    events = chain(prompt("p"), model("first try"), tool("t"), model("second try", history_parent="p"))
    assert lines(family(run("r", *events))) == [
        *("p", "fork 1/2", "first try (abandoned)", "t (abandoned)"),
        *("fork 2/2", "second try"),
    ]


def test_parallel_calls_and_guessed_parents_make_no_fork():
    guessed = model("g", history_parent="p", flags=Flag.HISTORY_PARENT_INFERRED)
    events = chain(prompt("p"), model("m"), tool("a"), tool("b", history_parent="m"), guessed)
    assert lines(family(run("r", *events))) == ["p", "m", "a", "b", "g"]


def test_bookkeeping_is_left_out_unless_it_failed_or_is_selected_or_asked_for():
    runs = family(run("r", prompt("p"), Event("mark", Kind.MARK), Event("span", Kind.SPAN, status=Status.FAILED)))
    assert lines(runs) == ["p", "span"]
    assert lines(runs, selection=Place("r", "mark")) == lines(runs, with_background=True) == ["p", "mark", "span"]


def test_opening_the_way_to_a_grandchild_nests_it_under_its_calls():
    runs = family(
        run("top", tool("call", kind=Kind.SPAWN), model("end")),
        run("child", tool("inner", kind=Kind.SPAWN), parent="top", spawn_event="call"),
        run("leaf", model("deep"), parent="child", spawn_event="inner"),
    )
    assert lines(runs) == ["call", "end"]
    opened = opened_to(way_to(runs, "leaf"), ())
    assert lines(runs, opened) == ["call", "  # child", "  inner", "    # leaf", "    deep", "end"]


def test_a_child_whose_call_is_unknown_is_still_shown():
    assert lines(family(run("top", model("m")), run("child", parent="top"))) == ["m", "  # child"]


def test_context_follows_the_branch_across_turns():
    assert ids(context(rewound(), "instead", "m4").messages) == "p1 m1 p4"
    assert ids(context(rewound(), "more", "m3").messages) == "p1 m1 p2 m2 p3"


def test_context_begins_at_the_last_compaction_with_what_that_kept():
    compaction = Event("c", Kind.COMPACTION, kept=["p", "gone"])
    runs = family(run("r", *chain(prompt("p"), model("m1"), tool("t"), compaction, model("m2"), model("m3"))))
    after = context(runs, "r", "m3")
    assert (ids(after.messages), after.unfound, after.is_whole) == ("p c m2", 1, True)
    assert ids(context(runs, "r", "c").replaced) == "m1 t"


def test_context_has_all_of_a_replys_calls_and_nothing_that_was_never_sent():
    unsent = Event("mark", Kind.MARK), model("refused", status=Status.FAILED)
    events = chain(prompt("p"), model("m"), tool("a"), tool("b", history_parent="m"), *unsent, model("last"))
    assert ids(context(family(run("r", *events)), "r", "last").messages) == "p m a b"


def test_context_says_when_the_branch_breaks_off_or_loops():
    broken = context(family(run("r", *chain(prompt("p"), model("m"), after="absent"))), "r", "m")
    looping = context(family(run("r", *chain(prompt("p"), model("m"), after="m"))), "r", "m")
    assert [(ids(each.messages), each.is_whole) for each in (broken, looping)] == [("p", False)] * 2


def test_a_replay_is_no_part_of_a_hand_off():
    runs = family(
        run("top", tool("call", kind=Kind.SPAWN)),
        run("replay", parent="top", spawn_event="call", is_copy=True),
        run("work", parent="top", spawn_event="call"),
    )
    assert [child.id for child in launches(runs, runs.by_key["top"])["call"]] == ["work"]


def test_a_hand_off_tells_whether_the_task_and_the_answer_passed_unchanged():
    child, _ = run("child")
    call = [Block(Part.ARGUMENTS, "", value={"prompt": "Count them"}), Block(Part.RESULT, "Seven. (agent a1)")]
    same = share_of(child, [Block(Part.PROMPT, "Count them\n")], [Block(Part.ANSWER, "Seven.")])
    other = share_of(child, [Block(Part.PROMPT, "Be brief. Count them")], [Block(Part.ANSWER, "Eight.")])
    hand_off = HandOff.of(call, [same, other])
    assert [hand_off.was_given_as_asked(share) for share in hand_off.shares] == [True, False]
    assert [hand_off.came_back_whole(share) for share in hand_off.shares] == [True, False]
