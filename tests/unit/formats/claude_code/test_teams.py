"""Teammates, in a subagent's file and in a session of their own."""

import pytest

from tests.library import Library
from tests.unit.formats.claude_code.script import Script, use


def message(words):
    return f'<teammate-message teammate_id="team-lead" summary="a > b">\n{words}\n</teammate-message>'


def launch(script, call, name, prompt, team="crew", details=True):
    said = f"Spawned successfully.\nagent_id: {name}@{team}\nname: {name}"
    extra = {"toolUseResult": {"status": "teammate_spawned", "agent_id": f"{name}@{team}"}} if details else {}
    asked = use(call, "Agent") | {"input": {"name": name.partition("-")[0], "prompt": prompt}}
    return script.reply(asked, stop="tool_use").result(call, said, **extra)


def lead(**options):
    script = Script("lead", teamName="crew").user("Split up", "first")
    launch(launch(script, "c1", "scout", "Look north", **options), "c2", "scout-2", "Look north", **options)
    return script.answer().aside("custom-title", customTitle="Survey").turn("second")


def own_session(name, second=50, prompt="Look north"):
    script = Script(f"own-{name}", second=second, teamName="crew", agentName=name)
    script.user(message(prompt), f"{name}-task").answer().aside("ai-title", aiTitle="Looking")
    return script.user(message("Now south"), f"{name}-more").answer()


def place(library, run_id):
    run = library.run(run_id)
    return run.session, run.parent_id, run.spawn_event


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("details", [True, False])
def test_every_turn_of_a_teammates_session_is_under_its_launch(tmp_path, order, details):
    library = Library()
    for script in [lead(details=details), own_session("scout"), own_session("scout-2")][::order]:
        library.add(script.save(tmp_path))
    assert place(library, "scout-task") == place(library, "scout-more") == ("lead", "first", "c1")
    assert place(library, "scout-2-task") == ("lead", "first", "c2")
    assert place(library, "second") == ("lead", None, None)
    assert (library.run("scout-task").agent, library.run("scout-task").title) == ("scout", "Look north")
    assert {run.session_title for run in library.runs()} - {""} == {"Survey"}


def test_a_teammate_is_an_orphan_without_its_lead(tmp_path):
    assert {row["lineage"] for row in Library(own_session("scout").save(tmp_path)).tree()} == {"missing-parent"}


def test_a_team_name_that_is_used_again_finds_the_lead_of_its_time(tmp_path):
    later = launch(Script("later", second=1000).user("Again", "again"), "c9", "scout", "Look north")
    for script in (lead(), later, own_session("scout", second=1050)):
        script.save(tmp_path)
    assert place(Library(tmp_path), "scout-task") == ("later", "again", "c9")


@pytest.mark.parametrize(
    ("agent", "meta", "prompt", "call"),
    [
        ("a1", {"name": "scout-2", "taskKind": "in_process_teammate"}, "Woken again", "c2"),
        ("ascout-2-0123456789abcdef", None, "Woken again", "c2"),
        ("a1", None, "Look north", "c1"),
    ],
    ids=["by its meta", "by its id", "by its prompt"],
)
def test_a_teammate_in_a_subagents_file_is_under_its_launch(tmp_path, agent, meta, prompt, call):
    lead().save(tmp_path)
    Script("lead", agent, second=50).user(message(prompt)).answer().save(tmp_path, meta=meta)
    assert place(Library(tmp_path), agent) == ("lead", "first", call)
