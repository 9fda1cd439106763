"""Records that come out of order, and records that are no conversation."""

from itertools import permutations

import pytest

from runtree.analysis.context import context_of
from runtree.model import Kind, Part, Status
from tests.unit.formats.claude_code.script import Script, content, event, ms, read, text, use


def one_step():
    script = Script().user("Go", "p").reply(text("Looking"), id="m", uuid="m").reply(use("c", command="ls"), id="m")
    return script.result("c", "a.py").chain("attachment", "n", attachment={"type": "hint"}).answer(uuid="end")


@pytest.mark.parametrize("order", [order for order in permutations(range(1, 5)) if order.index(1) < order.index(2)])
def test_a_call_and_its_result_are_one_event_in_any_order(order):
    script = one_step()
    script.records[1:5] = [script.records[at] for at in order]
    recording = script.one()
    [call] = [each for each in recording.events if each.is_tool_call]
    assert (call.id, call.name, call.status, call.started_at, call.ended_at) == ("c", "Bash", Status.DONE, ms(3), ms(4))
    assert [block.part for block in content(recording, "c")] == [Part.ARGUMENTS, Part.RESULT]
    assert recording.texts[recording.events.index(call)] == "ls\na.py"
    if order.index(3) < order.index(4):
        seen = context_of(event(recording, "end"), [recording.run], {"": recording.events})
        assert [message.event.id for message in seen.messages] == ["p", "m", "c", "n"]


def test_an_early_result_keeps_its_failure_and_its_subagent():
    script = Script().user("Go", "p").result("c", "No such file", failed=True).call("c")
    script.result("d", toolUseResult={"agentId": "a1"}).call("d", "Agent", prompt="Look").answer(uuid="end")
    recording = script.one()
    assert (event(recording, "c").status, event(recording, "c").error) == (Status.FAILED, "No such file")
    assert ("cc:s:agent:a1", "d", False) in recording.run.links.offers
    assert context_of(event(recording, "end"), [recording.run], {"": recording.events}).is_whole


def test_newer_bookkeeping_is_a_quiet_mark():
    script = Script().user("Go").aside("api-request-blob", message={"role": "user", "content": "Go"})
    script.aside("api-request").aside("never-seen", state=1).chain("system", subtype="never_seen").answer()
    [recording], source = read(script.data)
    assert [each.kind for each in recording.events] == [Kind.PROMPT, *[Kind.MARK] * 4, Kind.MODEL]
    assert not source.problems
