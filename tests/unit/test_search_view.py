"""Search results, and matches within an event, as HTML."""

import pytest
from markupsafe import Markup

from runtree.analysis.excerpt import AFTER, excerpt
from runtree.analysis.query import parse
from runtree.model import Block, Hit, Part
from runtree.views import inspector
from runtree.views.address import Address, Hrefs
from runtree.views.common.figures import DAY_MS
from runtree.views.detail.subject import RunOrSession
from runtree.views.search import results
from runtree.views.search.marks import marked
from runtree.views.tree import Day, Tree
from tests.generate import webbrain
from tests.generate.webbrain import START
from tests.library import Library
from tests.unit.families import family, run, tool


def inspected(address, *content):
    event = tool("t")
    runs = family(run("r", event))
    [group] = runs.forest.groups.values()
    subject = RunOrSession(runs.runs[0], group, runs, Hrefs(address, runs.forest))
    return inspector.draw(subject, inspector.Inspected(runs.runs[0], event, None, None, content, ()), ())


@pytest.fixture
def stored(tmp_path):
    days = {"a1": 0, "b1": 1, "a2": 2, "b2": 9}
    runs = [webbrain.run(name, name[0], started=START + day * DAY_MS) for name, day in days.items()]
    return Library(webbrain.write(tmp_path / "runs.json", runs)).everything()


@pytest.mark.parametrize(
    ("html", "sought", "expected"),
    [
        ('<pre class="pre">a PRE</pre>', ["pre"], '<pre class="pre">a <mark>PRE</mark></pre>'),
        ("ß &lt;b&gt; &amp;", ["<b>", "amp", "ss"], "<mark>ß</mark> <mark>&lt;b&gt;</mark> &amp;"),
    ],
)
def test_marks_leave_tags_and_escapes_whole(html, sought, expected):
    assert marked(Markup(html), sought) == expected


def test_a_match_past_the_cut_is_drawn_and_is_where_to_scroll():
    content = Block(Part.CONTEXT, "a needle"), Block(Part.RESULT, "hay " * 5000 + "Needle")
    assert "Needle" not in inspected(Address(q="hay"), *content)
    assert "<mark>Needle</mark>" in inspected(Address(q="needle hay"), *content).partition("data-found")[2]
    assert "<mark>hay" not in inspected(Address(q="hay", find="needle"), *content)


def test_a_match_is_marked_where_a_structure_escapes_it():
    block = Block(Part.ARGUMENTS, "", value={"edits": ['say "hi"']})
    assert "<mark>say \\&#34;hi\\&#34;</mark>" in inspected(Address(q='say "hi"'), block)


def test_hits_are_grouped_by_session_and_lead_to_a_view_that_shows_them(stored):
    keys = {each.id: each.key for each in stored.runs}
    places = [("a2", "e", "click"), ("b1", None, "session id"), ("a1", None, "id"), ("gone", None, "id")]
    hits = [Hit(keys.get(name, name), event, label, "", "x", "") for name, event, label in places]
    sessions = results.by_session(hits, stored.by_key, Hrefs(Address(q="x", view="changes"), stored.forest))
    assert [[str(each.href) for each in session.hits] for session in sessions] == [
        ["#run=a2&event=e&q=x", "#run=a1&q=x"],
        ["#session=b&view=changes&q=x"],
    ]
    assert [session.time for session in sessions] == [START + 2 * DAY_MS, START + DAY_MS]
    html = results.draw(parse("x"), sessions, is_searching=False, is_cut=False, is_filtered=False)
    assert html.striptags().startswith("3 matches in 2 sessions Task a1 WebBrain")


def test_a_date_filter_shows_no_heading_outside_its_range(stored):
    now, tree = START + 2 * DAY_MS, Tree(stored.forest, stored.by_key, lambda _: None)
    within = [each.key for each in stored.runs if each.id in ("b1", "a2")]
    tree.date_by(within)
    tree.arrange(lambda _: False, within, now)
    assert [row.label if isinstance(row, Day) else row.session for row in tree.rows] == ["Today", "a", "Yesterday", "b"]


def test_an_excerpt_of_a_text_that_was_already_cut_has_one_ellipsis():
    assert excerpt("x" * (AFTER - 1) + "… · failed", "").after == "x" * (AFTER - 1) + "…"


def test_a_search_that_failed_does_not_say_no_match():
    shown = results.draw(parse("a"), [], is_searching=False, is_cut=False, is_filtered=False, fault="Disk gone.")
    assert shown.striptags().startswith("Search The search could not finish. Disk gone. Try again")
