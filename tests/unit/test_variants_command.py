"""`runtree variants` and the library's `variants`, and twelve recorded runs from end to end."""

import json

import pytest

import runtree
from runtree.cli.main import main
from tests.companion import record_refunds
from tests.generate import refunds, webbrain

USUAL = ["r0", "r2", "r3", "r5", "r7", "r9", "r11"]


@pytest.fixture
def twelve(tmp_path):
    return str(webbrain.write(tmp_path / "twelve.json", refunds.twelve()))


def printed(capsys, *words):
    status = main([*map(str, words), "--json"])
    return status, json.loads(capsys.readouterr().out)


def test_the_json_lists_runs_and_divergences_commonest_first(capsys, twelve):
    _, found = printed(capsys, "variants", twelve)
    assert [(each["runs"], each["firstDivergence"]) for each in found["variants"]] == [
        (USUAL, None),
        (["r1", "r6", "r10"], 2),
        (["r4"], 2),
        (["r8"], 3),
    ]
    _, found = printed(capsys, "variants", "--ignore-arguments", "--model", "new", twelve)
    assert [each["attempts"] for each in found["variants"]] == [4, 2]


def test_the_text_is_bounded(capsys, twelve):
    assert main(["variants", "--split", "model", "--limit", "1", "--offset", "1", twelve]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "12 runs took 4 paths.",
        "",
        "3 runs: Skips policy · step 2",
        "  lookup → −policy → refund",
        "  3 done · median cost $0.030 · median time 3.4 s",
        "  model: 2 × new, 1 × old",
        "  r1, r6, r10",
        "… 2 more variants: add --offset 2 for the next, or --all",
    ]


def test_the_library_groups_one_task(twelve, tmp_path):
    other = webbrain.write(tmp_path / "other.json", [refunds.run("other", [], userMessage="Say hello")])
    with runtree.load(twelve, other) as library:
        assert [variant.attempts for variant in library.variants()] == [7, 3, 1, 1, 1]
        usual, *_, overpaying = library.variants(library.run("r1"))
        assert [run.id for run in usual.runs] == USUAL
        assert overpaying.row()["difference"] == "Calls refund with amount 400, not 40"


@pytest.mark.slow
def test_each_variation_in_a_recorded_agent_is_found_and_caught(capsys, tmp_path):
    traces = record_refunds(tmp_path)
    _, found = printed(capsys, "variants", "--split", "prompt.version", traces)
    usual, skipping, looping, overpaying = found["variants"]
    assert [side["attempts"] for each in found["variants"] for side in each["sides"]] == [4, 3, 1, 2, 1, 1]

    def broken(*rules):
        status, verdict = printed(capsys, "check", *rules, traces)
        return status, {each["run"]: each["step"] for each in verdict["broken"]}

    like = "--like", f"{traces}#{usual['runs'][0]}"
    steps = dict.fromkeys(skipping["runs"] + looping["runs"], 2)
    assert broken(*like) == (1, steps | dict.fromkeys(overpaying["runs"], 3))
    assert broken(*like, "--ignore-arguments") == (1, steps)
    assert broken("--no-loops") == (1, dict.fromkeys(looping["runs"], 1))
    assert (len(steps), broken("--no-failures")) == (4, (0, {}))
