"""`runtree check`, and the command that the tab copies."""

import json
import shlex
import subprocess

import pytest

import runtree
from runtree.cli.main import main
from runtree.views.detail import check
from tests.generate import otlp, refunds, webbrain


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    webbrain.write(tmp_path / "twelve.json", refunds.twelve())
    return tmp_path


@pytest.fixture
def checked(capsys):
    def run(command):
        status = main(["check", "--json", *shlex.split(command)])
        found = json.loads(capsys.readouterr().out)
        return status, sorted((each["run"] or "", each["step"]) for each in found["broken"] or found["unknown"])

    return run


@pytest.mark.parametrize(
    ("rules", "broken"),
    [
        ("--no-failures --max-cost 0.07 --max-steps 7 --max-tokens 770", []),
        ("--no-loops", [("r4", 1)]),
        ("--max-cost 0.04", [("r4", 5)]),
        ("--max-steps 5", [("r4", 6)]),
        ("--max-tokens 769", [("r4", 7)]),
        ("--like twelve.json#r0", [("r1", 2), ("r10", 2), ("r4", 2), ("r6", 2), ("r8", 3)]),
        ("--like twelve.json#r0 --like twelve.json#r1 --ignore-arguments", [("r4", 2)]),
        ("--no-loops --model new", []),
    ],
)
def test_each_broken_rule_has_its_run_and_step(checked, rules, broken):
    assert checked(f"{rules} twelve.json") == (int(bool(broken)), broken)


def test_breaches_in_words(capsys):
    main(["check", "--like", "twelve.json#r0", "twelve.json#r8", "--max-cost", "0.035", "twelve.json#r1"])
    assert capsys.readouterr().out.splitlines() == [
        "BROKEN  max-cost: run r8, step 4: Its cost is $0.04, over the limit of $0.035",
        "BROKEN  like: run r8, step 3: It calls refund(A1 400), where the good run calls refund(A1 40)",
        "BROKEN  like: run r1, step 2: It leaves out policy(refunds), which the good run calls",
        "2 runs checked: 3 breaches",
    ]


def test_subagents_count_towards_their_parent(checked, here):
    child = refunds.run("child", [(*refunds.LOOKUP, False)], session="s", parent="top", started=webbrain.START + 10**6)
    webbrain.write(here / "family.json", [refunds.run("top", [], session="s"), child])
    assert checked("--max-cost 0.025 family.json") == (1, [("child", 2)])
    assert checked("--no-failures family.json") == (1, [("child", 1)])


def test_what_is_unknown_never_passes(checked, here):
    partly = webbrain.run("partly", events=[*webbrain.call(1, cost=0.5), *webbrain.call(2, model="unlisted")])
    webbrain.write(here / "odd.json", [partly, webbrain.run("bare", session="t")])
    assert checked("--max-cost 1 odd.json") == (2, [("bare", None), ("partly", None)])
    assert checked("--max-cost 0.1 odd.json") == (1, [("partly", 1)])
    assert checked("--no-loops odd.json#bare")[0] == 2
    assert checked("--no-loops --model absent twelve.json")[0] == 2
    (here / "odd.json").write_text('{"schema": "webbrain-trace/1", "runs": [')
    assert checked("--max-cost 1 .")[0] == 2
    for name in ("odd.json", "absent.json", "twelve.json#absent"):
        assert main(["check", "--no-loops", name]) == 2


def test_a_trace_that_was_cut_off_cannot_be_told(checked, here):
    calls = [otlp.chat(2, 1, tokens=(10, 1)), otlp.tool(3, 1)]
    otlp.write(here / "spans.json", calls)
    assert checked("--max-cost 1 spans.json")[0] == 2
    otlp.write(here / "spans.json", [*calls, otlp.agent(1, lasts=100)])
    assert checked("--max-cost 1 spans.json")[0] == 0


@pytest.mark.parametrize("rules", [[], ["--max-cost", "nan"], ["--max-steps", "-1"], ["--ignore-arguments"]])
def test_a_check_without_a_sound_rule_cannot_tell(rules):
    with pytest.raises(SystemExit, match="2"):
        main(["check", *rules, "twelve.json"])


def test_the_copied_command_has_the_rules_that_the_run_keeps():
    library = runtree.load("twelve.json")
    assert check.check_command(library.run("r0").family()) == (
        "runtree check --max-cost 0.05 --max-tokens 550 --max-steps 5 --no-loops --no-failures "
        "--like 'twelve.json#r0' 'twelve.json#r0'"
    )
    for run in library.runs:
        assert main(shlex.split(check.check_command(run.family()))[1:]) == 0


def test_a_shell_takes_an_odd_id_and_path_as_text(here):
    run_id, name = "a'b $(echo x) `echo y` #;", "-my runs.json"
    webbrain.write(here / name, [refunds.run(run_id, refunds.USUAL), refunds.run("two\nlines", [])])
    library = runtree.load(name)
    command = check.check_command(library.run(run_id).family())
    words = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {command}"], text=True).splitlines()
    assert (words[-1], main(words[1:])) == (f"./{name}#{run_id}", 0)
    assert "control codes" in check.obstacle(library.run("two\nlines").family(), is_whole=True)
