"""Addresses, figures and blocks of content."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtree.model import Block, Part, Run, Totals
from runtree.views.address import Address
from runtree.views.common import blocks, figures, names


@given(st.text(st.characters()), st.text())
def test_an_address_holds_any_text(run_id, words):
    address = Address(run=run_id, q=words)
    assert Address.parse("", str(address)) == address
    assert str(address).isascii()


def test_the_query_may_name_a_run_and_unknown_names_are_ignored():
    assert Address.parse("?runId=a%20b", "#view=history&odd=1") == Address(run="a b", view="history")
    assert Address.parse("?runId=a", "#run=b").run == "b"


def test_both_dates_of_a_filter_are_included():
    wanted = Address(since="1970-01-02", until="1970-01-02").filter
    assert (wanted.since, wanted.before) == (figures.DAY_MS, 2 * figures.DAY_MS)


@pytest.mark.parametrize(
    ("spell", "value", "text"),
    [
        (figures.compact, 0, "0"),
        (figures.compact, 9_940, "9.9k"),
        (figures.compact, 999_900, "1.0M"),
        (figures.money, 0.00001, "<$0.0001"),
        (figures.money, 1234.5, "$1,234.50"),
        (figures.percent, 0.999, ">99%"),
        (figures.duration, 999.9, "1.0 s"),
        (figures.duration, 59_999, "1m 00s"),
        (figures.duration, 90_000_000, "1d 1h"),
    ],
)
def test_figures(spell, value, text):
    assert (spell(value), spell(None)) == (text, figures.UNKNOWN)


def test_a_run_with_no_text_is_named_by_what_is_known():
    assert names.run_title(Run("test", "", "r1", model="large", totals=Totals(steps=3))) == "large · 3 steps · r1"


@pytest.mark.parametrize(
    ("project", "shown"), [("/srv/shop", "cat shop/a.py"), ("shop", None), ("/", None), ("", None)]
)
def test_paths_are_shown_from_the_working_directory(project, shown):
    text = "cat /srv/shop/shop/a.py"
    assert names.within_project(text, Run("test", "", project=project)) == (shown or text)


def test_markdown_links_only_to_the_web_and_loads_nothing():
    text = "**b** [go](https://example.test) [x](javascript:alert(1)) ![i](https://example.test/i.png) <svg onload=x>"
    html = blocks.draw(Block(Part.ANSWER, text), markdown=True)
    assert "<strong>b</strong>" in html
    assert 'rel="noreferrer" href="https://example.test"' in html
    assert not any(each in html for each in ('href="javascript', "<img", "<svg"))


def test_a_gist_is_the_words_without_their_markdown():
    assert blocks.gist("## Done\n\nThe **fix** is in `a<b>.py`:\n\n- [one](https://example.test)") == (
        "Done The fix is in a<b>.py: one"
    )


@pytest.mark.parametrize("source", ["https://example.test/a.png", "data:image/svg+xml;base64,AAAA"])
def test_only_embedded_bitmaps_are_shown(source):
    assert "<img" not in blocks.draw(Block(Part.IMAGE, source))


def test_a_direction_override_is_spelled_out():
    assert "a⟦U+202E⟧b" in blocks.draw(Block(Part.RESULT, "a\u202eb"))


def test_a_long_block_says_what_is_left_out():
    block = Block(Part.RESULT, "x" * (blocks.SHOWN_CHARACTERS + 7))
    assert "7 more characters not shown" in blocks.draw(block)
    assert block.text in blocks.draw(block, whole=True)


def test_a_changed_address_equals_one_made_anew_and_leaves_the_old_as_it_was():
    old = Address(run="a", view="history")
    changed = old.but(run="", session="s 1")
    assert {changed, old} == {Address(session="s 1", view="history"), Address(run="a", view="history")}
    assert str(changed) == "#session=s%201&view=history"
    with pytest.raises(TypeError, match="no sesion"):
        old.but(sesion="s")
