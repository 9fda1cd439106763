import doctest
import re
from pathlib import Path

import pytest

from runtree import formats
from tests.generate import refunds, webbrain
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


def test_the_examples_of_the_library_work(tmp_path, monkeypatch):
    session, test = re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs/python.md").read_text(), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "traces").mkdir()
    webbrain.write(tmp_path / "traces" / "runs.json", refunds.twelve())
    failed, tried = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(session, {}, "python.md", None, 0))
    assert tried and not failed

    module, failing = {}, []
    exec(test, module)
    example = module["test_the_policy_is_read_before_a_refund"]
    for run in example.pytestmark[0].args[1]:
        try:
            example(run)
        except (AssertionError, ValueError):
            failing.append(run.id)
    assert failing == ["r10", "r6", "r1"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([\w./-]+\.(?:md|png))[#)]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
