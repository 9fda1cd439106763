"""The rows of History as HTML."""

import re

import pytest

from runtree.analysis.context import context_of
from runtree.analysis.family import Place
from runtree.analysis.history import Conversation
from runtree.model import Block, Event, Flag, Kind, Part
from runtree.views.address import Address, Hrefs
from runtree.views.detail.subject import RunOrSession
from runtree.views.history.board import Body, HistoryBoard
from runtree.views.history.passages import BRIEF, passage
from tests.library import Library
from tests.unit.families import family, model, run, tool


def reading_of(runs, content, *, is_open=False):
    top = runs.runs[0]
    hrefs = Hrefs(Address(run=top.id or ""), runs.forest, top.key, runs.outlines)
    reading = HistoryBoard(RunOrSession(top, runs.forest.groups[runs.forest.nodes[top.key].group], runs, hrefs))
    for event in runs.outlines[top.key]:
        context = context_of(event, [top], runs.outlines) if event.kind is Kind.COMPACTION else None
        reading.bodies[Place(top.key, event.id)] = Body(event, content(event), [], context)
    reading.toggled = set(reading.bodies) if is_open else set()
    reading.show(Conversation(runs, [top], runs.outlines, toggled=reading.toggled).rows)
    return reading


def drawn(event, *content, is_open=False):
    return reading_of(family(run("r", event)), lambda _: content, is_open=is_open).draw(0)


def words(html):
    return " ".join(re.sub("<[^>]*>", " ", html).split())


def test_markdown_is_drawn_and_can_load_or_run_nothing():
    text = "**bold** <script>x</script> ![a](https://example.com/a.png) [b](javascript:x)"
    html = drawn(model("m"), Block(Part.ANSWER, text), Block(Part.IMAGE, "https://example.com/b.png"))
    assert "<strong>bold</strong>" in html
    assert not re.search('<script|<img|href="javascript', html)


@pytest.mark.parametrize("text", ["word " * 2000, "line\n" * 200, "x" * 9000], ids=["words", "lines", "unbroken"])
def test_a_long_passage_tells_how_much_it_leaves_out(text):
    short, whole = (passage(Block(Part.RESULT, text), BRIEF, whole=whole) for whole in (False, True))
    kept = text[: len(text) - short.beyond]
    assert 0 < len(kept) <= BRIEF.characters
    assert f"\n{kept}</pre>" in short.html
    assert text in whole.html


def test_a_call_is_one_line_until_it_is_opened():
    call, result = tool("t", preview="ls -l"), Block(Part.RESULT, "total 0")
    assert words(drawn(call, result)) == "Bash ls -l"
    assert words(drawn(call, result, is_open=True)) == "Bash ls -l Output total 0"


def test_a_call_names_its_file_from_the_working_directory():
    runs = family(run("r", tool("t", name="Read", preview="/srv/shop/cart.py"), project="/srv/shop"))
    assert words(reading_of(runs, lambda _: ()).draw(0)) == "Read cart.py"


def test_an_edit_is_a_diff_folded_or_open():
    edit = Block(Part.EDIT, "a = 2", "x.py", "a = 1")
    assert "-a = 1 +a = 2" in words(drawn(tool("t"), edit))
    assert re.search(r"<del>\s?1</del>.*<ins>\s?2</ins>", drawn(tool("t"), edit, is_open=True), re.DOTALL)


def test_inherited_history_says_so():
    assert "inherited" in words(drawn(model("m", flags=Flag.INHERITED)))


def test_a_hand_off_says_when_the_childs_file_is_absent():
    assert "file is absent" in drawn(tool("t", kind=Kind.SPAWN), is_open=True)
    assert "file is absent" not in drawn(tool("t", kind=Kind.SPAWN, failed=True), is_open=True)


def test_a_compaction_shows_an_unknown_count_as_unknown():
    text = words(drawn(Event("c", Kind.COMPACTION, tokens_before=900), Block(Part.SUMMARY, "So far")))
    assert "900 tokens before → unknown after" in text
    assert text.endswith("Summary So far")


def test_every_message_of_every_sample_is_drawn(samples):
    library = Library(samples)
    for each in library.runs():
        runs = library.family(each)
        reading = reading_of(runs, lambda event, each=each: library.content(each, event), is_open=True)
        shown = {reading.place(at) for at in range(len(reading.rows)) if words(reading.draw(at))}
        said = [event for event in runs.outlines[each.key] if event.kind not in (Kind.MARK, Kind.SPAN, Kind.UNKNOWN)]
        assert shown >= {Place(each.key, event.id) for event in said}
