"""What projects, runs and orphans are called."""

import pytest

from runtree.analysis import projects
from runtree.analysis.filters import Filter
from runtree.analysis.sessions import session_title
from runtree.model import Lineage, Run
from runtree.views.common import names
from runtree.views.importing import report
from tests.laws import clean
from tests.unit.formats.claude_code.script import Script

SHOP = "/home/kim/code/shop"


@pytest.mark.parametrize(
    ("folder", "fields", "repository"),
    [
        (SHOP + "/", {}, SHOP),
        (SHOP + "/.claude/worktrees/109/core", {}, SHOP),
        (SHOP + "/.worktrees/fix", {}, SHOP),
        (SHOP + "-worktrees/shop-4", {}, SHOP),
        (SHOP + "/web/src", {"path": "projects/-home-kim-code-shop/s.jsonl"}, SHOP),
        (SHOP + "/web", {"repository": "Shop"}, SHOP),
        (SHOP, {"path": "projects/-home-kim/s.jsonl"}, SHOP),
        ("/home/kim/.codex/worktrees/3fa1/shop", {}, "*/shop"),
        ("/home/kim/.tool/worktrees/shop/fix", {}, "*/shop"),
        ("/home/kim/.config/nvim", {}, "/home/kim/.config/nvim"),
        ("C:\\code\\shop\\.claude\\worktrees\\a", {}, "C:/code/shop"),
        ("refund-bot", {}, "refund-bot"),
        ("/", {}, "/"),
    ],
)
def test_a_project_is_a_repository_and_either_name_filters(folder, fields, repository):
    run = Run("test", "r", project=folder, **fields)
    assert projects.repository_of(run) == repository
    admitted = [Filter(project=chosen).admits(run) for chosen in (folder, repository, "/elsewhere")]
    assert admitted == [True, True, False]


def test_namesakes_stay_apart_and_a_far_worktree_joins_its_folder():
    found = projects.merged(["/a/api", "/b/api", SHOP, "*/shop"])
    assert projects.labels(found.values()) == {"/a/api": "a/api", "/b/api": "b/api", SHOP: "shop"}


@pytest.mark.parametrize(("said", "is_vague"), [("yes", True), ("oui", True), ("Try again", True), ("Fix it", False)])
def test_a_vague_title_is_followed_by_what_was_done(said, is_vague):
    script = Script().user(said).call("c", "Edit", file_path="/app/gate.py").result("c").answer()
    [run] = clean({"p/s.jsonl": script.data}).runs()
    assert names.run_title(run) == said + " → changed gate.py" * is_vague


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("<command-message>ship</command-message>\n<command-name>/ship</command-name>", "/ship"),
        (
            "<task-notification><task-id>b1</task-id><summary>Done</summary><result>a < b</result></task-notification>",
            "Done\n\na < b\n\ntask id: b1",
        ),
    ],
)
def test_a_task_shows_no_raw_tags(written, shown):
    library = clean({"p/s.jsonl": Script().user(written).answer().data})
    [run] = library.runs()
    assert [block.text for block in library.content(run, library.outline(run)[0])] == [shown]


def test_an_orphan_names_the_file_that_would_complete_it():
    [run] = clean({"p/main/subagents/agent-a1.jsonl": Script("main", "a1").turn("look").data}).runs()
    said = names.explanation(Lineage.MISSING_PARENT, run)
    assert said == "The call that launched it is not stored. Import the file main.jsonl to attach it."


def test_a_file_with_no_conversation_says_so():
    library = clean({"p/s.jsonl": Script().aside("summary", summary="Old", leafUuid="x").data})
    assert "1 file holds no conversation" in report.draw(library.report, finished=True)


def test_a_session_is_not_named_after_a_command_that_was_not_answered():
    command, task = Run("test", "a", title="/model"), Run("test", "b", title="Mend the gate")
    assert [session_title([command, task]), session_title([command])] == ["Mend the gate", "/model"]
