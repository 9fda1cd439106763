"""The store's first two laws, for every format: any way in gives the same store, and all but the records is derived."""

import json
import random
from functools import cache

import pytest

from runtree.formats import FORMATS
from runtree.store import versions
from tests.generate import codex
from tests.laws import as_file, assert_same, clean, files_in, keep_up, piecemeal
from tests.unit.formats import families
from tests.unit.formats.claude_code.script import Script, notification
from tests.unit.formats.specimens import specimens
from tests.unit.test_importer import AGENT, MAIN, SIDES, agent, turns

SESSION, OTHER = (f"0b1c2d3e-0000-4000-8000-00000000000{digit}" for digit in "12")


def spelt(records):
    """As JavaScript and Rust write them, and unlike Runtree's own spelling of a record."""
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def claude_family(seed):
    """Turns, rewinds, titles, subagents in both layouts, a side question that repeats turns, and a fork."""
    chance, main, files = random.Random(seed), Script(SESSION), {}
    ends = [None]
    for number in range(14):
        name, kind = f"t{number}", chance.random()
        if kind < 0.15:
            main.last = chance.choice(ends)
        main.user(f"Do {name} — now", name)
        if kind > 0.6:
            agent = Script(SESSION, f"a{number}", second=main.second).user(f"Look — {name}").answer()
            main.call(f"c{number}", "Agent", prompt=f"Look — {name}")
            if kind > 0.9:
                main.records += agent.records
            else:
                files[f"p/{SESSION}/subagents/agent-a{number}.jsonl"] = spelt(agent.records)
            main.result(f"c{number}", toolUseResult={"agentId": f"a{number}"} if kind < 0.8 else {})
        main.answer().aside("custom-title", customTitle=chance.choice("AB"))
        main.aside("custom-title", customTitle="A")
        ends.append(main.last)
        if number == 3 and seed % 3 == 1:
            copies = [record | {"isSidechain": True, "agentId": "aside_question-1"} for record in main.records]
            files[f"p/{SESSION}/subagents/agent-aside_question-1.jsonl"] = spelt(copies)
        if number == 5 and seed % 2:
            fork = Script(OTHER, second=main.second + chance.choice([0, 500]))
            marked = {"forkedFrom": {"sessionId": SESSION}} if seed % 4 == 1 else {}
            fork.records, fork.last = [each | {"sessionId": OTHER} | marked for each in main.records], main.last
            files[f"p/{OTHER}.jsonl"] = spelt(fork.turn("f1").turn("f2").turn("f3").records)
    return files | {f"p/{SESSION}.jsonl": spelt(main.user(notification("a1", "c1")).answer().records)}


def codex_family(seed):
    """More turns than a crowd, with a rollback, a compaction, and children with and without a spawning call."""
    chance, top, files, parts = random.Random(seed), codex.uuid7(0), {}, []
    for number in range(1, 26):
        kind, child, work = chance.random(), codex.uuid7(number, 7), []
        if kind < 0.3:
            work = codex.spawn(f"c{number}", child) if kind < 0.2 else []
            lines = [codex.child_meta(child, top), codex.turn(codex.uuid7(number, 8), "Look", 100)]
            files[f"s/rollout-{child}.jsonl"] = codex.as_lines(*lines, start=number * 8)
        parts.append(codex.turn(codex.uuid7(number), f"Task {number}", 100 * number, work))
        if kind > 0.93:
            parts.append(codex.event("thread_rolled_back", num_turns=chance.randint(1, 4)))
        elif kind > 0.85:
            parts.append(codex.compaction(100 * number, 50, kept=["Task 1", f"Task {number}"]))
    return files | {f"s/rollout-{top}.jsonl": codex.as_lines(codex.meta(top), *parts)}


def resumed_under_another_name(_):
    """Only its end tells whose file it is."""
    first = Script(SESSION).turn("one").turn("two")
    return {"p/saved.jsonl": spelt([*first.records, *Script(OTHER, second=9).turn("three").records])}


@cache
def specimen_files():
    return {name: {f"{name}/{name}.jsonl": spelt(records)} for name, records in specimens().items()}


FAMILIES = [claude_family, codex_family]


@pytest.fixture
def forgetful(monkeypatch):
    """Checkpoints remember so little that these short files outgrow them."""
    monkeypatch.setattr("runtree.formats.claude_code.thread.REMEMBERED_TURNS", 2)
    monkeypatch.setattr("runtree.formats.codex.memory.REMEMBERED_TURNS", 2)


def assert_rebuilds(files, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr(versions, "DERIVATION", 0)
        library = clean(files)
    assert keep_up(library)
    assert_same(library, clean(files))


@pytest.mark.parametrize("name", specimens())
def test_any_way_in_gives_the_same_store(name):
    files = specimen_files()[name]
    for seed in range(4):
        assert_same(piecemeal(files, seed), clean(files))


@pytest.mark.usefixtures("forgetful")
@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("family", FAMILIES)
def test_any_way_in_gives_a_family_the_same_links(family, seed):
    files = family(seed)
    assert_same(piecemeal(files, seed, cuts=8), clean(files))


@pytest.mark.usefixtures("forgetful")
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("family", [*FAMILIES, resumed_under_another_name])
def test_files_that_grow_side_by_side_end_as_a_clean_import(family, seed):
    files, chance, library = family(seed), random.Random(seed), clean({})
    lines = {path: data.splitlines(keepends=True) for path, data in files.items()}
    written = dict.fromkeys(files, 0)
    while growing := [path for path in files if written[path] < len(lines[path])]:
        [path] = chance.choices(growing, [len(lines[each]) for each in growing])
        written[path] += chance.randint(1, 3)
        library.add_files([as_file(path, b"".join(lines[path][: written[path]]))])
    assert_same(library, clean(files))


def test_a_title_that_comes_back_is_the_title():
    script, library = Script(SESSION).turn("one"), clean({})
    for title in "ABA":
        library.add_files([as_file("p/s.jsonl", script.aside("custom-title", customTitle=title).data)])
        assert library.run("one").session_title == title


@pytest.mark.parametrize("name", specimens())
def test_a_run_is_rebuilt_from_its_records_alone(name, monkeypatch):
    assert_rebuilds(specimen_files()[name], monkeypatch)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_is_rebuilt_from_its_records_alone(family, seed, monkeypatch):
    assert_rebuilds(family(seed), monkeypatch)


@pytest.mark.parametrize("family", families.FAMILIES)
def test_a_session_of_several_files_keeps_both_laws(family, monkeypatch):
    files = family()
    whole = clean(files)
    assert any(run.spawn_event for run in whole.runs())
    for seed in range(6):
        assert_same(piecemeal(files, seed), whole)
    assert_rebuilds(files, monkeypatch)


def test_side_files_are_rebuilt_with_their_runs(monkeypatch):
    assert_rebuilds({MAIN: turns("a").data, AGENT: agent(grown=True), **SIDES}, monkeypatch)


@pytest.mark.parametrize("name", FORMATS)
def test_the_real_samples_keep_both_laws(samples, name, monkeypatch):
    if not (samples / name).is_dir():
        pytest.skip(f"there are no samples of {name}")
    files = files_in(samples / name)
    assert_same(piecemeal(files, seed=0, cuts=2), clean(files))
    assert_rebuilds(files, monkeypatch)
