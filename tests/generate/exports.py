"""Sessions with what an export could lose: a subagent, an absent one, a rewound turn, a title and a resumed copy."""

from tests.unit.formats.claude_code.script import Script, use


def write_sessions(folder):
    original = Script().user("Go", "a").reply(use("c", "Agent", prompt="Look"), use("lost", "Agent", prompt="Rest"))
    original.result("c", toolUseResult={"agentId": "x"}).result("lost", toolUseResult={"agentId": "y"})
    original.call("e", "Edit", file_path="/app/a.py", old_string="one", new_string="two").result("e", failed=True)
    original.answer(uuid="a-answer").turn("given-up").turn("b", parentUuid="a-answer")
    original.aside("ai-title", aiTitle="Counting crates").save(folder)
    Script(agent="x", second=2).user("Look").answer().save(folder, meta={"agentType": "Explore"})
    Script("t").copy(original).turn("c").save(folder)
    return folder
