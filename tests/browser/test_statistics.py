"""The findings strip and the Statistics view."""

import pytest

from tests.browser.questions import damage, refresh_in_place, violations
from tests.browser.tab import Tab
from tests.generate import webbrain
from tests.generate.webbrain import START, call, error, run, tool
from tests.unit.formats.claude_code.script import Script


@pytest.fixture
def tab(extension, tmp_path):
    stuck = [each for step in (1, 2, 3) for each in (*call(step, input=3000 * step), tool("pay", step, ok=False))]
    runs = [
        run("order", events=[*call(1), tool("search"), *call(2), error("Out of credit")], status="error"),
        run("checkout", parent="order", started=START + 500, events=[*stuck, *call(4)], userMessage="Check out"),
        run("thanks", started=START + 60_000, events=call(1, input=490, cost=0.25, model="unlisted")),
    ]
    elsewhere = run("priced", "other", started=START + 90_000, events=call(1, input=10**6, output=0, model="gpt-4o"))
    files = webbrain.write(tmp_path / "a.json", runs), webbrain.write(tmp_path / "b.json", [elsewhere])
    return Tab(extension).import_files(*files)


def card(tab, title):
    return tab.page.locator(f'[data-card="{title}"]')


def tile(tab, name):
    return tab.text(f'.tiles > div:has(dt:text-is("{name}")) dd')


def test_findings_lead_to_their_events_and_tell_what_ended_the_run(tab):
    tab.open_run("order")
    assert tab.text(".findings > p").startswith("An error ended the run. Out of credit")
    tab.click(".findings > p a")
    assert "Out of credit" in tab.text("#inspector")

    tab.click(".findings summary")
    assert "The same call 3 times in a loop. It begins in “Check out”, step 1: pay" in tab.text(".findings details")
    tab.click(tab.page.get_by_role("link", name="Jump to it: 3 failed tool calls"))
    assert (tab.shown_run, "pay failed" in tab.text("#inspector")) == ("order", True)

    assert tab.open_run("checkout").text(".findings > p .verdict") == "recovered"
    assert tab.page.locator(".findings.fatal").count() == 0
    assert tab.open_run("thanks").page.locator(".findings").count() == 0


def test_each_mark_is_a_link_that_the_keyboard_reaches_too(tab, axe_path):
    tab.open_run("order").view("Statistics")
    assert tab.text(".ledger .own") == "Own – – 200 20 220 –"
    assert tab.text(".ledger .delegated") == "Delegated – – 18,100 40 18,140 –"
    assert violations(tab, axe_path, "#statistics, .findings") == []
    card(tab, "By model").get_by_role("link").first.focus()
    refresh_in_place(tab, "#statistics")

    runs = card(tab, "By run and subagent")
    tab.click(runs.get_by_role("button", name="Tokens"))
    assert runs.locator("tbody th").all_inner_texts()[-1] == "Subagent Check out"
    tab.press("Enter")
    assert runs.locator("[aria-sort=descending]").inner_text() == "Tokens"

    tab.click(runs.locator("tbody .track a").first)
    assert (tab.shown_run, tile(tab, "Tokens")) == ("checkout", "18k")

    tab.click(card(tab, "What filled the context").locator("a.column").nth(2))
    assert tab.text("[role=tab][aria-selected=true]") == "Timeline"
    assert "Step 3" in tab.text("#inspector")

    tab.open_run("checkout").view("Statistics").click(card(tab, "What filled the context").locator("summary"))
    assert "Step 2 6,000 tokens Start" in tab.text('table[aria-label="What filled the context"]')
    tab.press("Tab", "Enter")
    assert "Step 1" in tab.text("#inspector")


def test_the_scope_is_the_run_its_session_or_the_filter(tab):
    tab.open_run("order").view("Statistics").click("#scope-session")
    assert tab.text(".ledger .total") == "Total – – 18,790 70 18,860 $0.25+"
    assert "The cost of 6 calls is unknown" in tab.text('[data-card="Tokens"]')

    tab.click("#scope-filter").reload()
    assert (tile(tab, "Runs")[0], tile(tab, "Cost")) == ("4", "~$2.75+ partly estimated partial")
    assert "list prices of 20" in tab.text('[data-card="Tokens"]')

    tab.press_button("Has failures")
    assert (tab.text("#scope-filter"), tile(tab, "Runs")[0]) == ("Current filter", "2")
    tab.go("#run=order&view=statistics&scope=filter&status=running")
    assert "No run passes the filter." in tab.text("#statistics")


def test_a_session_has_statistics_that_follow_an_import(tab, tmp_path):
    tab.click(tab.session("s")).view("Statistics")
    assert (tile(tab, "Model calls")[0], tab.page.locator("#scope-run").count()) == ("7", 0)
    tab.import_runs(tmp_path, [run("later", started=START + 70_000, events=call())])
    assert tile(tab.go("#session=s").view("Statistics"), "Model calls")[0] == "8"
    assert card(tab, "What filled the context").locator("a.column").count() == 8

    damage(tab, "runs")
    tab.go("#session=s&scope=filter").reload()
    assert "The figures of 1 damaged record are left out." in tab.text('[data-card="Tokens"]')


def test_a_filter_reaches_beyond_what_is_loaded_and_says_what_it_leaves_out(extension, tmp_path):
    runs = [run(f"r{at}", f"s{at // 10}", started=START + at, events=call()) for at in range(5020)]
    tab = Tab(extension).import_runs(tmp_path, runs).go("#session=s501&view=statistics&scope=filter")
    assert tab.page.locator("#incomplete").is_visible()
    assert "They cover the newest 5,000 runs." in tab.text("#statistics")
    assert tile(tab.press_button("Count more"), "Runs").startswith("5,020")
    assert "These charts are partial. They cover 500 of 5,020 runs." in tab.text("#statistics")


def test_a_total_is_partial_until_its_subagent_arrives_and_a_filter_loses_none(extension, tmp_path):
    main = Script().user("Look around", "turn").call("call", "Agent", prompt="Look")
    main.result("call", toolUseResult={"agentId": "scout"}).answer(model="claude-opus-4-8")
    tab = Tab(extension).import_files(main.aside("cost-state", totalCostUSD=7.5).save(tmp_path))
    tab.open_run("turn").view("Statistics")
    assert "1 subagent missing) $7.50 stated for the session" in tab.text("#header .facts")
    assert "at least 1 subagent is missing" in tab.text("#statistics")

    tab.import_files(Script(agent="scout", second=2).user("Look").answer().save(tmp_path)).open_run("turn")
    assert "missing" not in tab.text("#header .facts")
    tab.go("#run=turn&view=statistics&scope=filter&model=claude-opus-4-8")
    assert (tile(tab, "Runs").split()[0], "missing" in tab.text("#statistics")) == ("1", False)
