import re

import pytest

from runtree.analysis.compare import passages
from runtree.analysis.compare.alignment import compare
from runtree.analysis.compare.folding import Fold
from runtree.model import Event, Kind
from runtree.views.address import Address, Hrefs
from runtree.views.common import diff
from runtree.views.compare import overview, page, wording
from runtree.views.compare.board import CALLS_PER_PAGE, WINDOW, ComparisonBoard
from tests.generate import webbrain
from tests.library import Library
from tests.unit.families import family, run, tool
from tests.unit.test_compare import compared, delegating, did


@pytest.mark.parametrize(
    ("a", "b", "said"),
    [
        ("read test", "read test!", "They part at step 2. The call to test worked in A and failed in B."),
        ("read:a", "read:b", "They part at step 1. Both called read, with different arguments."),
        ("read", "grep", "They part at step 1. A called read where B called grep."),
        ("read", "read+grep+ls", "They part at step 1. B also called grep and ls."),
        ("read test", "read", "They part at step 2. A alone called test."),
        ("read", "read .", "They made the same tool calls, with the same success."),
        (".", ".", "There are no tool calls to compare."),
    ],
)
def test_the_verdict_gives_the_reason(a, b, said):
    verdict = wording.verdict(compared(a, b))
    assert f"{verdict.headline} {verdict.reason}".strip() == said


def test_the_verdict_names_the_subagent_that_parts():
    verdict = wording.verdict(compare(delegating("a", "ls"), delegating("b", "cat")))
    assert verdict.reason == "In the subagent “Look”, step 1: A called ls where B called cat."


def test_equal_calls_do_not_hide_a_different_ending():
    verdict = wording.verdict(compare(family(did("a", "ls")), family(did("b", "ls", status="failed"))))
    assert verdict.reason == "Yet their status differs: done in A, failed in B."


def test_the_board_opens_at_the_first_divergence_and_steps_through_the_others():
    board = ComparisonBoard(compared("a b c d e f", "a b x d e y"))
    assert (board.position, board.difference_number, board.difference(-1), board.difference(1)) == (3, 1, None, 6)
    board.go_to(4)
    assert (board.difference_number, board.difference(-1), board.difference(1)) == (None, 3, 6)


def test_the_window_is_bounded_and_holds_the_current_row():
    board = ComparisonBoard(compared("x " * 500, "x " * 300 + "y " * 200))
    assert Fold(1, 300, 0, 299, 0) in board.window
    board.unfold(1)
    for position in (0, 150, 501, 9999):
        board.go_to(position)
        assert min(position, 501) in board.window
        assert len(board.window) == WINDOW


def test_a_row_inside_a_fold_can_be_opened():
    board = ComparisonBoard(compared("a b c d e f g", "a b c d e f g"))
    board.go_to(4)
    assert board.items == [0, Fold(1, 4, 0, 3, 0), 4, Fold(5, 8, 0, 3, 0), 8]


def test_a_diff_folds_equal_lines_away_from_the_change():
    lines = [f"line {at}\n" for at in range(20)]
    html = diff.side_by_side("".join(lines), "".join([*lines[:10], "line ten\n", *lines[11:]]))
    assert re.findall(r"<summary>(.*?)<", html) == ["8 equal lines", "7 equal lines"]
    assert re.findall(r"<(del|ins)>(.*?)<", html) == [("del", "10"), ("ins", "ten")]


def drawn(tmp_path, *runs):
    """Each row of the comparison, opened."""
    library = Library(webbrain.write(tmp_path / "runs.json", runs))
    a, b = (library.family(run) for run in library.runs())
    board, hrefs = ComparisonBoard(compare(a, b)), Hrefs(Address(), a.forest)
    for position, row in enumerate(board.comparison.rows):
        board.go_to(position)
        contents = [
            {event.id: library.content(step.run, event) for event in passages.wanted(row, step, board.calls)}
            for step in (row.a, row.b)
        ]
        yield page.draw(board, hrefs, page.open_row(board, hrefs, passages.sections(row, *contents, board.calls)))


def test_trace_text_stays_text(tmp_path):
    def hostile(side):
        text = f'"><img src=x> {side}'
        events = [*webbrain.call(1, text), webbrain.tool(text, args={text: text}, ok=False), webbrain.error(text)]
        return webbrain.run(text, events=events, userMessage=text, finalContent=text, model=text)

    pages = list(drawn(tmp_path, hostile("a"), hostile("b")))
    assert len(pages) == 3
    for html in pages:
        assert "<img" not in html
        assert "<del>a</del>" in html


def test_a_step_with_many_calls_shows_those_that_differ_first(tmp_path):
    def wide(side):
        calls = [webbrain.tool(args={"at": at}) for at in range(50)]
        return webbrain.run(side, events=[*webbrain.call(), *calls, webbrain.tool(args={"at": side})])

    html = list(drawn(tmp_path, wide("a"), wide("b")))[1]
    assert "<ins>b</ins>" in html
    assert f"Calls 1 to {CALLS_PER_PAGE} of 51" in html


def test_a_call_that_only_one_side_made_keeps_its_place_and_is_quoted():
    a = run("a", tool("pay", name="pay", step=1, failed=True))
    b = run("b", tool("close", name="click", preview="Close", step=1), tool("pay", name="pay", step=1))
    comparison = compare(family(a), family(b))
    assert [pair.b.event.id for pair in comparison.rows[1].calls] == ["close", "pay"]
    assert wording.verdict(comparison).reason.startswith("B also called click “Close”. ")


@pytest.mark.parametrize(("digest", "differ"), [(7, False), (8, True), (0, False)])
def test_prompts_differ_only_where_both_were_recorded(digest, differ):
    a, b = (family(run("a", Event("p", Kind.PROMPT, digest=each))) for each in (7, digest))
    assert compare(a, b).prompts_differ is differ


def test_a_fold_counts_the_steps_that_both_runs_took():
    assert ComparisonBoard(compared(". a b c d", "a b c x")).items[1] == Fold(1, 4, 0, 2, 0)


def test_the_overview_is_bounded_and_loses_no_lone_difference():
    assert overview.marks(compared("a b", "a x")) == []
    marks = overview.marks(compared("a " * 100 + "b " + "c " * 899 + "d " * 999, "a " * 100 + "x " + "c " * 899))
    assert (marks[0].position, marks[0].label, marks[1].position) == (101, "Step 101: Different calls", 1001)
    assert len(marks) <= overview.MOST_MARKS


def test_the_diffs_of_one_row_share_a_bound(tmp_path):
    def wordy(side):
        text = "".join(f"same {at}\n{side} and {side} or {side}\n" for at in range(200))
        calls = [webbrain.tool(args={"text": text}, result={"text": text}) for _ in range(CALLS_PER_PAGE)]
        return webbrain.run(side, events=[*webbrain.call(1, text), *calls])

    html = list(drawn(tmp_path, wordy("a"), wordy("b")))[1]
    assert len(re.findall("<[a-z]", html)) < 1000
    assert "The rest is too long to compare here" in html
