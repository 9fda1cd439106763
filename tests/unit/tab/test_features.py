"""How the features fit together: their order, their actions and keys, and what adding one takes."""

import re
from collections import Counter
from pathlib import Path

import pytest

import runtree
from runtree.analysis.filters import FACETS
from runtree.cli.main import main as command
from runtree.tab import main
from runtree.tab.common.page import Page
from runtree.tab.detail.pane import Detail
from runtree.tab.detail.panel import Panel
from runtree.tab.feature import Feature
from runtree.tab.state import State
from runtree.views.address import VIEWS_OF_EVENTS
from tests.generate import webbrain
from tests.unit.tab.browser import PAGE
from tests.unit.tab.conftest import bundles


def test_a_feature_is_made_once_and_updated_after_those_that_it_uses(browser, monkeypatch):
    updated = []

    class Used(Feature):
        async def update(self):
            updated.append("used")

    class User(Feature):
        def __init__(self, state: State):
            super().__init__(state)
            state.use(Used)

        async def update(self):
            updated.append("user")

    monkeypatch.setattr(main, "FEATURES", [User, Used])
    browser.open()
    assert updated == ["used", "user"]


def test_the_order_of_registration_changes_nothing_that_is_drawn(browser, tab, monkeypatch):
    def drawn():
        opened = browser.open("#run=pay&q=basket")
        return [opened.document.title, *map(opened.text, ("#tree", "#detail", "#filters", "#back-to-hits"))]

    forwards = drawn()
    monkeypatch.setattr(main, "FEATURES", main.FEATURES[::-1])
    assert drawn() == forwards
    assert forwards[0] == "Task pay – Traces"


def test_each_action_of_a_template_has_exactly_one_handler(browser, monkeypatch):
    claims, handle, on = Counter(), Page.handle, Page.on
    monkeypatch.setattr(Page, "handle", lambda page, given: claims.update(list(given)) or handle(page, given))
    monkeypatch.setattr(Page, "on", lambda page, *given: claims.update([given[2]]) or on(page, *given))
    browser.open()
    templates = [PAGE, *(path.read_text("utf-8") for path in Path(runtree.__file__).parent.rglob("*.html"))]
    pattern = r'data-(?:click|input|change|keydown|scroll|wheel|pointer\w+|drag\w+|drop)="([\w-]+)"'
    named = set(re.findall(pattern, "".join(templates)))
    assert len(named) > 50
    assert {action: claims[action] for action in {*named, *claims} if claims[action] != 1} == {}


def test_no_key_is_claimed_twice(tab):
    keys = [key for feature in tab.state.features for key in feature.shortcuts()]
    assert sorted(keys) == sorted(set(keys))
    # A panel hears a key first, so it could hide a shortcut.
    for address in [f"#run=buy&view={name}" for name in VIEWS_OF_EVENTS] + ["#run=buy&compare=return"]:
        panel = tab.go(address).state.use(Detail).panel
        assert [key for key in keys if panel.on_key(key)] == []


def test_panels_have_their_own_names_and_tabs(tab):
    panels = [each for each in tab.state.features if isinstance(each, Panel)]
    numbers = [each.tab_number for each in panels if each.tab_number]
    assert (len({each.name for each in panels}), len(set(numbers))) == (len(panels), len(numbers))
    assert set(VIEWS_OF_EVENTS) <= {each.name for each in panels if each.has_inspector}


def test_a_new_view_is_one_class_and_one_line(browser, tab, monkeypatch):
    class Headcount(Panel):
        name, tab_number, has_inspector = "headcount", 99, False

        async def show(self, subject, *, is_new):
            self.page.paint("view", f"{len(subject.family.runs)} runs")

    monkeypatch.setattr(main, "FEATURES", [*main.FEATURES, Headcount])
    tab = browser.open("#run=buy").click("#tabs > :last-child")
    assert (tab.address, tab.text("#view")) == ("#run=buy&view=headcount", "2 runs")
    # It shows no events, so a finding leads out of it.
    assert tab.click(".finding a")["#inspector"].checkVisibility()


def test_a_new_filter_is_one_row(browser, monkeypatch, tmp_path, capsys):
    monkeypatch.setitem(FACETS, "initial", lambda run: run.id[0])
    runs = [webbrain.run("ant", "one"), webbrain.run("bee", "two")]
    tab = browser.open().import_files(bundles(*runs))
    assert [each.value for each in tab.all("#filter-initial option")] == ["", "a", "b"]
    tab.fill("#filter-initial", "b", "change")
    assert (tab.address, [row.dataset.run for row in tab.all("[data-run]")]) == ("#initial=b", ["bee"])

    path = webbrain.write(tmp_path / "runs.json", runs)
    assert [run.id for run in runtree.load(path).where(initial="b").runs] == ["bee"]
    with pytest.raises(TypeError, match="'initials'"):
        runtree.load(path).where(initials="b")
    assert command(["tree", "--initial", "b", str(path)]) == 0
    assert set(re.findall(r"Task \w+", capsys.readouterr().out)) == {"Task bee"}
