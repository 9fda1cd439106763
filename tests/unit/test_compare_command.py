import json

import pytest

from runtree.cli.main import main
from tests.generate.webbrain import call, run, tool, write


def shopping(id, text, ok=True, **fields):
    events = [*call(1), tool("read_page", 1), *call(2, input=100 if ok else 250), tool("click", 2, {"text": text}, ok)]
    return run(id, events=events, **fields)


@pytest.fixture
def both(tmp_path):
    return write(tmp_path / "take #2.json", [shopping("a#1", "Add to basket"), shopping("b", "Add to list", ok=False)])


def as_json(capsys, *names):
    assert main(["compare", "--json", *map(str, names)]) == 0
    return json.loads(capsys.readouterr().out)


def test_json_names_the_step_and_the_changes(capsys, both):
    found = as_json(capsys, f"{both}#a#1", f"{both}#b")
    assert (found["firstDivergence"], found["differences"], found["a"]["id"]) == (2, 1, "a#1")
    assert found["totals"]["tokens"] == {"a": 220, "b": 370, "change": 150, "exact": True}
    assert found["totals"]["cost"]["change"] is None
    assert [(step["change"], step["tokens"]["change"]) for step in found["steps"]] == [("same", 0), ("arguments", 150)]


def test_text_has_the_verdict_and_the_changed_words(capsys, both):
    assert main(["compare", f"{both}#a#1", f"{both}#b"]) == 0
    printed = capsys.readouterr().out
    assert "They part at step 2. Both called click, with different arguments." in printed
    assert "A  text: Add to [-basket-]\n    B  text: Add to {+list+}" in printed


def test_two_saves_of_one_run_stay_two_runs(capsys, tmp_path):
    a, b = (write(tmp_path / f"{text}.json", [shopping("same", text)]) for text in ("one", "two"))
    assert as_json(capsys, a, b)["firstDivergence"] == 2


def test_a_file_of_several_runs_says_which_was_taken(capsys, both):
    assert main(["compare", str(both), f"{both}#b"]) == 0
    assert "holds 2 top-level runs, so a#1 is taken" in capsys.readouterr().err


@pytest.mark.parametrize(("tail", "cause"), [("#c", "no run has the id c"), (".gone", "no such file")])
def test_what_cannot_be_compared_is_named(capsys, both, tail, cause):
    assert main(["compare", f"{both}#b", f"{both}{tail}"]) == 1
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert "take" in printed.err
    assert cause in printed.err


def test_trace_text_cannot_steer_the_terminal(capsys, tmp_path):
    a, b = (write(tmp_path / f"{at}.json", [shopping("r", f"\x1b[2J{at}", userMessage="\x1b[2J")]) for at in "ab")
    assert main(["compare", str(a), str(b)]) == 0
    printed = capsys.readouterr().out
    assert "\x1b" not in printed
    assert r"\x1b" in printed


def test_the_two_kettle_samples_part_at_step_4(capsys, samples):
    [a], [b] = (samples.glob(f"webbrain/*{name}.json") for name in ("itmj9n", "s0y0nc"))
    assert as_json(capsys, a, b)["firstDivergence"] == as_json(capsys, b, a)["firstDivergence"] == 4
