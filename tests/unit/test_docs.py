import doctest
import re
from itertools import pairwise
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from runtree import formats
from tests.generate import refunds, webbrain
from tests.library import Library

CHECKOUT = Path(__file__).parents[2]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").rglob("*.md"))]


def code(page, language="python", holding=""):
    """The one block of code on a page that has this text in it."""
    tokens = MarkdownIt().parse((CHECKOUT / "docs" / page).read_text(encoding="utf-8"))
    [block] = [token.content for token in tokens if token.info == language and holding in token.content]
    return block


def links(page):
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    targets = [child.attrGet("href") or child.attrGet("src") for token in tokens for child in token.children or ()]
    return [target for target in targets if target and "://" not in target]


def anchors(page):
    """The ids that GitHub gives the headings."""
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    headings = [text.content for opening, text in pairwise(tokens) if opening.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_the_worked_example_of_a_format_works(tmp_path, monkeypatch):
    module = {}
    exec(code("contributing.md", holding="FORMAT ="), module)
    monkeypatch.setitem(formats.FORMATS, "chatlog", module["FORMAT"])
    (tmp_path / "chat.jsonl").write_text(code("contributing.md", "json"))
    first, second = Library(tmp_path).full_runs()
    assert (first.run.title, first.run.status, first.run.totals.usage[:3]) == (
        "Why does it fail?",
        "done",
        (120, 15, 90),
    )
    assert [event.error for event in first.events if event.error] == ["Exit code 2: a.c:1: expected ';'"]
    assert (second.run.status, second.events[-1].paths, second.contents[-1][1].text) == ("running", ["a.c"], "x;")


def test_the_examples_of_the_library_work(tmp_path, monkeypatch):
    session, test = code("reference/python.md"), code("guide/ci.md")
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
def test_every_link_and_anchor_resolves(page):
    assert [link for link in links(page) if not resolves(link, page)] == []


def test_every_page_and_image_is_linked():
    linked = {(page.parent / link.partition("#")[0]).resolve() for page in PAGES for link in links(page)}
    assert [path for path in (CHECKOUT / "docs").rglob("*.*") if path.resolve() not in linked] == []


def test_the_pages_that_the_code_names_exist():
    sources = "".join(path.read_text(encoding="utf-8") for path in (CHECKOUT / "py").rglob("*.py"))
    assert [page for page in re.findall(r"\bdocs/[\w/-]+\.md", sources) if not (CHECKOUT / page).exists()] == []
