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
    [full] = Library(tmp_path).full_runs()
    assert (full.run.title, full.run.totals.tokens, full.contents[1][0].text) == ("Hello", 10, "Hi")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([\w./-]+\.(?:md|png))[#)]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
