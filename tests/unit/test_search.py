import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtree.analysis.filters import Filter
from runtree.analysis.query import Field, Term, parse
from runtree.model.annotation import About
from runtree.store.search import find_hits
from tests.generate import otlp
from tests.generate.webbrain import START, call, run, tool, write
from tests.library import Library
from tests.sketching import sketching_library
from tests.unit.test_annotations import annotate


def hits(library, text, wanted=None, limit=50):
    async def gather():
        return [
            hit async for each in find_hits(library.database, parse(text), wanted or Filter(), limit) for hit in each
        ]

    return asyncio.run(gather())


def found(library, text, **options):
    ids = {each.key: each.id for each in library.runs()}
    return [f"{ids[hit.run]} {hit.label}" for hit in hits(library, text, **options)]


@pytest.fixture(params=[Library, sketching_library], ids=["plain", "sketched"])
def stored(tmp_path, request):
    return lambda *runs: request.param(write(tmp_path / "runs.json", runs))


def saying(*texts):
    return [run(f"r{at}", started=START - at, events=call(1, text)) for at, text in enumerate(texts)]


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ('Red "green Tea" -blue', [("", "red"), ("", "green tea"), ("", "blue", True)]),
        ('tool:Bash -file:"my notes.md" is:failed', [("tool", "bash"), ("file", "my notes.md", True), ("is:failed",)]),
        ('prompt.version=3 team="red fox"', [("=", "prompt.version=3"), ("=", "team=red fox")]),
        ('"still typ', [("", "still typ")]),
        ("--force a==b - tool: is:odd", [("", each) for each in ("--force", "a==b", "-", "tool:", "is:odd")]),
        ('"is:failed" http://a', [("", "is:failed"), ("", "http://a")]),
    ],
)
def test_a_query_is_read_as_terms(text, terms):
    assert parse(text).terms == tuple(Term(Field(field), *rest) for field, *rest in terms)


@given(st.text('-":= atolis', min_size=1).filter(str.strip))
def test_any_text_is_first_read_literally(text):
    assert parse(text).readings[0] == (Term(Field.TEXT, text.strip()),)


def test_words_come_in_any_order_and_the_very_text_first(stored):
    library = stored(*saying("tea, green", "green tea", "green", "green tea, cold"))
    assert found(library, "green tea") == ["r1 model", "r3 model", "r0 model"]
    assert found(library, '"green tea"') == ["r1 model", "r3 model"]
    assert found(library, "green -cold -,") == ["r1 model", "r2 model"]


@pytest.mark.parametrize("text", ["rm -rf", "-rf", "--no-verify", 'say "hi', '"a": "b"', "tool:x", "k=v", "is:failed"])
def test_text_that_looks_like_syntax_is_still_found_first(stored, text):
    library = stored(*saying("rm a; say hi", f"Then {text} it"))
    assert [hit.match for hit in hits(library, text, limit=1)] == [text]


def test_fields_choose_events_and_runs(stored):
    library = stored(
        run("a", events=[*call(1, "boom"), tool("read_page"), tool("click", ok=False), tool("thread")], model="big-1"),
        run("b", started=START - 1, events=[*call(1, "boom"), tool("click")], status="error"),
    )
    assert found(library, "tool:read") == ["a read_page"]
    assert found(library, "tool:click is:failed") == ["a click"]
    assert found(library, "tool:click -is:failed") == ["b click"]
    assert found(library, "is:failed") == ["b run", "a click"]
    assert found(library, "boom is:failed") == ["b model"]
    assert found(library, "model:BIG") == ["a run"]
    assert found(library, "boom -model:big") == ["b model"]


def test_titles_and_ids_are_found_behind_any_number_of_newer_hits(stored):
    old = [run(f"old-run-{at}", "session-ÉTÉ", started=START - 5000 + at, userMessage="Fix “it”") for at in range(2)]
    library = stored(*saying(*["fix “it” in session-été, old-run-1"] * 600), *old)
    assert found(library, "Fix “it”", limit=2) == ["old-run-1 prompt", "old-run-0 prompt"]
    assert found(library, "session-été", limit=2) == ["old-run-1 session id", "r0 model"]
    assert found(library, "old-run-1", limit=1) == ["old-run-1 id"]


def test_a_title_and_its_prompt_are_one_hit(stored):
    assert found(stored(run("a", userMessage="Buy a kettle")), "kettle") == ["a prompt"]


def test_stars_tags_names_and_notes_are_searched(stored):
    others = [run(name, "t", started=START - 9 - at, events=call(1, "boom")) for at, name in enumerate("cd")]
    library = stored(*saying("boom", "boom"), *others)
    noted = library.outline(library.run("r1"))[-1].id
    annotate(library, About.RUN, library.run("r0"), is_starred=True, name="Flaky login", tags=("bug",))
    annotate(library, About.EVENT, library.run("r1"), noted, note="Here the login went wrong")
    annotate(library, About.SESSION, library.run("c"), tags=("bug",), note="Ask about the login")
    assert found(library, "login") == ["r0 name", "r1 note", "c session note"]
    assert [hit.event for hit in hits(library, "wrong here")] == [noted]
    assert found(library, "is:starred") == ["r0 run"]
    assert found(library, "tag:Bug") == ["r0 run", "c session"]
    assert found(library, "boom tag:bug -is:starred") == ["c model", "d model"]
    assert found(library, "tag:bu") == []


def test_attributes_of_spans_and_resources_are_found_by_name_and_whole_value(tmp_path):
    spans = [
        otlp.agent(1, attributes={"prompt.version": 3}),
        otlp.tool(2, 1, {"region": "EU west", "flags": ["x", "y"]}, name="read_file", arguments={"path": "src/a.py"}),
        otlp.agent(1, attributes={"prompt.version": 30}, trace=2),
    ]
    otlp.write(tmp_path / "spans.jsonl", spans)
    library, first = Library(tmp_path / "spans.jsonl"), otlp.run_id(1)
    assert dict(library.run(first).attributes).items() >= {"prompt.version": "3", "service.name": "shop"}.items()
    assert found(library, "prompt.version=3") == [f"{first} run"]
    assert len(found(library, "service.name=shop")) == 2
    for text in ('region="eu west"', "flags=y prompt.version=3", "file:a.py", "src service.name=shop"):
        assert found(library, text) == [f"{first} read_file"]
    assert found(library, "region=eu") == found(library, "region") == found(library, "file:b.py") == []
