"""Twelve runs of a real agent library with planted variations, from `runtree record` to the tab."""

import pytest

from tests.browser.test_accessibility import AUDIT
from tests.companion import record_refunds
from tests.generate import refunds

PLANTED = ["Skips policy", "Loops on lookup, 4 times", "Calls refund with amount 400, not 40"]


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    return record_refunds(tmp_path_factory.mktemp("refunds"))


def texts(tab, selector):
    return [" ".join(text.split()) for text in tab.page.locator(selector).all_inner_texts()]


def test_each_planted_variation_is_found(tab, recorded, axe_path):
    tab.import_files(*(path for path in recorded.rglob("*") if path.is_file()))
    lead = tab.page.locator("#overview .lead", has_text="4 variants")
    assert "12 runs: 7 alike, 3 skip policy, 1 loops on lookup, 1 calls refund with amount 400" in lead.inner_text()
    tab.click(lead)
    assert texts(tab, "#variants .how") == ["The commonest path", *PLANTED]
    assert texts(tab, "#variants .count a") == ["7", "3", "1", "1"]

    tab.page.select_option("#variants-split", "prompt.version")
    tab.ready().click("#variants .count a >> nth=1").reload()
    assert texts(tab, "#variants th.side") == ["v1 of 6", "v2 of 6"]
    assert texts(tab, "#variants td.side") == ["4", "3", "1", "2", "1", "0", "0", "1"]
    assert tab.page.locator("#variants .members a").count() == 3
    tab.page.evaluate(axe_path.read_text())
    assert tab.page.evaluate(AUDIT) == []

    tab.page.focus("#variants tbody:last-child .button")
    assert tab.press("Enter").text("#compare-verdict").startswith("They part at step 3. Both called refund, with diff")
    tab.click("#compare-menu summary")
    offered = {text.partition(" · ")[0] for text in texts(tab, ".compare-offer [dir=auto]")}
    assert offered == {*PLANTED, "The same tool calls"}

    tab.press("Escape").click("#show-variants").click("#variants-loose")
    assert texts(tab, "#variants .count a") == ["8", "3", "1"]
    assert texts(tab, "#variants tbody:first-of-type .about .chip") == ["the run you came from"]


def test_the_filter_is_grouped_and_a_missing_run_is_named(tab, tmp_path):
    tab.import_runs(tmp_path, refunds.twelve()).go("#model=new").click("#all-variants")
    assert texts(tab, "#variants .count a") == ["3", "2", "1"]
    assert "No run passes the filters" in tab.go("#variants=all&model=none").text("#variants")
    assert "Run gone is not stored" in tab.go("#variants=gone").text("#variants [role=alert]")
