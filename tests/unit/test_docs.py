import re
from pathlib import Path

import pytest

from runtree import formats
from tests.library import Library

CHECKOUT = Path(__file__).parents[2]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").rglob("*.md"))]


def test_the_worked_example_of_a_format_works(tmp_path, monkeypatch):
    blocks = dict(re.findall(r"```(json|python)\n(.*?)```", (CHECKOUT / "docs/architecture.md").read_text(), re.DOTALL))
    module = {}
    exec(blocks["python"], module)
    monkeypatch.setitem(formats.FORMATS, "chatlog", module["FORMAT"])
    (tmp_path / "chat.jsonl").write_text(blocks["json"])
    first, second = Library(tmp_path).full_runs()
    assert (first.run.title, first.run.status, first.run.totals.usage[:3]) == (
        "Why does it fail?",
        "done",
        (120, 15, 90),
    )
    assert [event.error for event in first.events if event.error] == ["Exit code 2: a.c:1: expected ';'"]
    assert (second.run.status, second.events[-1].paths, second.contents[-1][1].text) == ("running", ["a.c"], "x;")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([\w./-]+\.(?:md|png))[#)]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
