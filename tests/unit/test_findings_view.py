import html
import re

import pytest

from runtree.analysis.findings import findings, session_findings
from runtree.model import Event, Flag, Kind, Status
from runtree.views.address import Address, Hrefs
from runtree.views.findings import sentence, strip
from tests.unit.families import error, family, model, run, tool


def drawn(*members):
    whole = family(*members)
    return strip(findings(whole), whole.runs[0], Hrefs(Address(run="a"), whole.forest, "a", whole.by_key))


def lines(*members):
    paragraphs = re.findall("<p .*?</p>", drawn(*members), re.DOTALL)
    return [html.unescape(" ".join(re.sub("(?s)<button.*?</button>|<[^>]*>", "", each).split())) for each in paragraphs]


def test_a_clean_run_has_no_strip():
    assert drawn(run("a", model("m"))) == ""


def test_a_failed_call_in_a_descendant_is_named_and_linked():
    calls = tool("t1", failed=True, step=1, error="exit 1"), tool("t2", failed=True)
    members = run("a"), run("b", *calls, parent="a", title="Reproduce")
    assert lines(*members) == [
        "2 failed tool calls. The first is in “Reproduce”, step 1: Bash · exit 1 recovered Jump to it"
    ]
    assert 'href="#run=a&amp;event=t1&amp;inside=b"' in drawn(*members)
    assert "fatal" not in drawn(*members)


def test_what_ended_the_run_comes_first_and_the_rest_is_folded():
    loop = [tool(f"t{step}", step=step, digest=7, preview="make") for step in (1, 2, 3)]
    retry = Event("r", Kind.NOTE, preview="Overloaded", flags=Flag.RETRY)
    member = run("a", retry, *loop, model("m"), error("e", error="Too long"), status=Status.FAILED)
    assert lines(member) == [
        "An error ended the run. Too long Jump to it",
        "The same call 3 times in a loop. It begins in step 1: Bash · make Jump to it",
        "1 retry. Overloaded the run went on Jump to it",
    ]
    assert "<summary>2 more</summary>" in drawn(member)
    assert 'class="findings fatal"' in drawn(member)


def test_a_session_has_no_ending_of_its_own():
    whole = family(run("a", error("e", error="Too long"), status=Status.FAILED), run("b"))
    assert [sentence(each, None) for each in session_findings(whole)] == ["1 run failed. In “a”: Too long"]


def test_a_failure_with_no_recorded_cause_invents_none():
    assert lines(run("a", status=Status.FAILED, status_word="crashed")) == [
        "The run failed. The source says “crashed”. No recorded event gives the cause."
    ]


@pytest.mark.parametrize("status", Status)
def test_trace_text_stays_text(status):
    text = '"><script>'
    child = run(text, tool(text, name=text, failed=True, error=text), parent="a", status=status)
    assert "<script>" not in drawn(run("a", status=status, status_word=text), child)
