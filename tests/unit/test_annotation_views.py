"""What the user wrote, in the tree, the overview, the exports and a piece for a colleague."""

import asyncio

import pytest
from markdown_it import MarkdownIt

from runtree.analysis.masking.home import without_home
from runtree.analysis.overview.answers import Question
from runtree.model.annotation import About
from runtree.views import annotations
from runtree.views.export.clip import clip
from runtree.views.export.preparation import prepare
from runtree.views.export.targets import TARGETS, Options
from tests.laws import clean
from tests.unit.changes.editing import Editing
from tests.unit.test_annotations import annotate, entries
from tests.unit.test_overview import ask
from tests.unit.test_tree_view import drawn

SECRET = "q8Zr2LmX0vTn4KpW"
MARKUP = "<img src=x> ![a](https://example.test/a.png)"


@pytest.fixture
def library():
    script = (
        Editing(cwd="/home/ada/shop").user("Fix the build", "fix").bash(f"export API_KEY={SECRET}").bash("ls", "a.c")
    )
    script.bash("make -C /home/ada/shop", f"/home/ada/.cache: {SECRET} refused", failed=True).bash("pwd").bash("whoami")
    library = clean({"p/s.jsonl": script.answer().turn("next").data})
    run = library.run("fix")
    annotate(library, About.SESSION, run, name="Checkout", tags=("shop",), note="Session note")
    annotate(library, About.RUN, run, name=f"Named {SECRET}", is_starred=True, tags=("flaky", "ci"), note=MARKUP)
    annotate(library, About.EVENT, run, failure(library).id, note=f"See /home/ada/log\nIt used {SECRET}")
    return library


def failure(library):
    return next(event for event in library.outline(library.run("fix")) if event.error)


def exported(library, target, **options):
    runs, _ = asyncio.run(prepare(library.full_runs(), Options(**options)))
    return b"".join(TARGETS[target].write(runs, Options(**options))).decode()


@pytest.mark.parametrize("target", ["markdown", "html"])
def test_exports_hold_them_masked_and_inert(library, target):
    text = exported(library, target)
    for part in ("Checkout", "shop", "Session note", "Named [masked", "★", "flaky", "It used", "originally"):
        assert part in text
    assert SECRET not in text
    assert "<img" not in (MarkdownIt().render(text) if target == "markdown" else text)
    assert f"It used {SECRET}" in exported(library, target, mask=False)


@pytest.mark.parametrize("target", TARGETS.keys() - {"webbrain"})
def test_an_export_without_content_holds_none(library, target):
    runs, _ = asyncio.run(prepare(library.full_runs(), Options(content=False)))
    data = b"".join(TARGETS[target].write(runs, Options(content=False)))
    assert not any(word in data for word in (b"Checkout", b"Named", b"flaky", b"It used"))


def test_a_piece_has_the_note_the_step_and_its_neighbours(library):
    text = clip(library.full_runs()[0], failure(library).id, "1 failed tool call", f"Bash · {SECRET} refused")
    assert [line.split(" | ")[0] for line in text.splitlines() if line.startswith("| ")][2:] == [
        "| 2",
        "| **→ 3**",
        "| 4",
    ]
    for part in ("**1 failed tool call.**", "`Step 3 · Bash` in `Named [masked", "> See \\~/log", "~/.cache: [masked"):
        assert part in text
    assert SECRET not in text and "/ada" not in text


def test_a_piece_between_steps_or_without_an_event_has_the_nearest_steps(library):
    full = library.full_runs()[0]
    for event_id, steps in [(full.run.task_event, ["1"]), (None, ["5", "6"])]:
        assert [line[2] for line in clip(full, event_id).splitlines() if line.startswith("| ")][2:] == steps


def test_a_piece_quotes_an_edit_once():
    [full] = clean(
        {"p/s.jsonl": Editing().user("Go").edit("a.py", "old", "old", "fresh", failed=True).data}
    ).full_runs()
    assert clip(full, next(event.id for event in full.events if event.is_tool_call)).count("fresh") == 1


@pytest.mark.parametrize(
    ("project", "text", "expected"),
    [
        ("/home/ada/a", "cd /home/ada/a; ls /home/adam /home/ada.", "cd ~/a; ls /home/adam ~."),
        ("/Users/a.b/c", r'"x\n/Users/a.b/.claude/projects/-Users-a-b-c"', r'"x\n~/.claude/projects/~-c"'),
        (r"C:\Users\Ada L\a", r'C:\Users\Ada L\a "C:\\Users\\Ada L\\b" /mnt/c/Users/Ada L/c', r'~\a "~\\b" ~/c'),
        (
            "/app",
            "/home/bo/x /root/y src/home/page https://a.test/home/me",
            "~/x ~/y src/home/page https://a.test/home/me",
        ),
    ],
)
def test_the_home_folder_is_written_as_a_tilde(project, text, expected):
    assert without_home(text, project) == expected


def test_the_tree_shows_them(library):
    html = drawn(*((run, library.outline(run)) for run in library.runs()))
    for part in (">Checkout<", ">Named ", 'aria-label="has a starred run"', 'aria-label="starred"', "Tag: ci", ">+1<"):
        assert part in html
    assert html.count("has a note") == 2 and "<img" not in html


def test_the_overview_names_a_session_as_soon_as_it_is_renamed(library):
    run = library.run("fix")
    assert [row.title for row in ask(library).rows] == ["Checkout"]
    annotate(library, About.SESSION, run, before=run.annotations.session, name="")
    found = ask(library, Question(order="title"))
    assert ([row.title for row in found.rows], found.annotations[run.key].tags) == (["Fix the build"], ("shop",))


def test_a_session_of_one_run_goes_by_that_run_s_name():
    library = clean({"p/s.jsonl": Editing().turn("only").data})
    annotate(library, About.RUN, library.run("only"), name="Baseline")
    assert [row.title for row in ask(library).rows] == ["Baseline"]
    assert ">Baseline</b>" in drawn((library.run("only"), []))


def test_deleting_says_what_goes(library):
    assert "What you wrote goes too: 3 notes, 1 star, 3 tags and 2 names." in annotations.loss(entries(library))
    assert annotations.loss([]) == ""
