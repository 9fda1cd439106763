"""Labels, results and setups, from each format's files to the verdict."""

import json

import pytest

from runtree.cli.main import main
from tests.generate import codex, webbrain
from tests.unit.test_compare_command import as_json


def lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def claude(path, calls, instructions="Be brief."):
    """Each call is a tool, its arguments and its result."""
    said = [("user", "Check the shop")]
    for at, (name, arguments, result) in enumerate(calls):
        said.append(("assistant", [{"type": "tool_use", "id": f"t{at}", "name": name, "input": arguments}]))
        said.append(("user", [{"type": "tool_result", "tool_use_id": f"t{at}", "content": result}]))
    records = [
        {"type": role, "sessionId": path.stem, "uuid": f"u{at}", "parentUuid": f"u{at - 1}" if at else None}
        | {"message": {"id": f"m{at}", "role": role, "model": "claude-opus-4-6", "content": content}}
        for at, (role, content) in enumerate(said)
    ]
    shape = {"type": "api-request-shape", "sessionId": path.stem, "shape": {"system": instructions}}
    return lines(path, [records[0], shape, *records[1:]])


def bash(command, result="", description="Look"):
    return "Bash", {"command": command, "description": description}, result


def rollout(path, output="ok", instructions="Be brief.", justification="Needed"):
    work = [codex.call("c", cmd="make", justification=justification), codex.output("c", output)]
    turns = codex.turn("one", "Hello", 100), codex.turn("two", "Build", 300, work)
    meta = codex.meta(codex.uuid7(1), base_instructions={"text": instructions})
    path.write_bytes(codex.as_lines(meta, *turns))
    return f"{path}#two"


def trajectory(path, instructions="Be brief.", model="gpt-5", tool="ls", effort="low"):
    agent = {"name": "shop", "version": "1", "model_name": model, "tool_definitions": [{"function": {"name": tool}}]}
    steps = [("system", instructions), ("user", "Hello"), ("agent", "Hi")]
    steps = [{"step_id": at, "source": source, "message": text} for at, (source, text) in enumerate(steps, 1)]
    steps[-1]["reasoning_effort"] = effort
    return lines(path, [{"schema_version": "ATIF-v1.6", "session_id": "s", "agent": agent, "steps": steps}])


def spans(path, instructions="Be brief.", model="gpt-5", tool="ls", effort="low"):
    named = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": model,
        "gen_ai.request.reasoning_effort": effort,
        "gen_ai.tool.definitions": json.dumps([{"type": "function", "name": tool}]),
        "gen_ai.system_instructions": json.dumps([{"type": "text", "content": instructions}]),
    }
    attributes = [{"key": key, "value": {"stringValue": value}} for key, value in named.items()]
    span = {"traceId": "a" * 32, "spanId": "b" * 16, "name": "chat", "attributes": attributes}
    return lines(path, [{"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}])


def browsing(path, instructions="Be brief.", model="gpt-5", tool="ls", effort="low"):
    request = webbrain.request(messages=[{"role": "system", "content": instructions}], tools=[{"name": tool}])
    events = [request, webbrain.response(model=model)]
    return webbrain.write(path, [webbrain.run("r", events=events, model=model, runtimeConfig={"effort": effort})])


def firsts(found):
    return found["firstDivergence"], found["firstResultDifference"]


def test_a_label_is_no_difference_but_an_argument_of_the_same_name_is(capsys, tmp_path):
    a, b = (
        claude(tmp_path / f"{word}.jsonl", [bash("ls", description=word), ("file_issue", {"description": word}, "")])
        for word in ("one", "two")
    )
    assert firsts(as_json(capsys, a, b)) == (2, None)


@pytest.mark.parametrize("target", ["atif", "webbrain", "otlp-json"])
def test_an_export_does_not_differ_from_its_source(capsys, tmp_path, target):
    source = claude(tmp_path / "a.jsonl", [bash("ls", "cart.js"), bash("cat cart.js", '{"b": 1, "a": 2}')])
    assert main(["export", "--to", target, "-o", str(tmp_path / "out.json"), str(source)]) == 0
    capsys.readouterr()
    assert firsts(as_json(capsys, source, tmp_path / "out.json")) == (None, None)


@pytest.mark.parametrize("other", ["DOWN", ""])
def test_another_result_is_a_lesser_difference(capsys, tmp_path, other):
    a, b = (
        claude(tmp_path / f"{name}.jsonl", [bash("ls"), bash("pwd"), bash("status", result), bash("date")])
        for name, result in (("a", "healthy"), ("b", other))
    )
    found = as_json(capsys, a, b)
    assert (firsts(found), found["differences"]) == ((None, 3), 0)
    assert [step["resultDiffers"] for step in found["steps"]] == [False, False, True, False]
    assert main(["compare", str(a), str(b)]) == 0
    printed = capsys.readouterr().out
    assert "They made the same tool calls, but a result differs at step 3." in printed
    assert "≈ Step 3" in printed
    assert "[-healthy-]" in printed


def test_a_result_that_differs_before_they_part_is_named(capsys, tmp_path):
    a, b = (claude(tmp_path / f"{word}.jsonl", [bash("status", word), bash(word)]) for word in ("up", "down"))
    assert as_json(capsys, a, b)["summary"].endswith("different arguments. A result already differs at step 1.")


def test_codex_stamps_and_justifications_do_not_count(capsys, tmp_path):
    def ran(name, seconds, output):
        text = f"Chunk ID: {name}\nWall time: {seconds} seconds\nProcess exited with code 0\nOutput:\n{output}"
        return rollout(tmp_path / f"{name}.jsonl", text, justification=name)

    assert firsts(as_json(capsys, ran("a", 1.5, "built"), ran("b", 2.5, "built"))) == (None, None)
    assert firsts(as_json(capsys, ran("a", 1.5, "Wall time: 1\n"), ran("b", 1.5, "Wall time: 2\n"))) == (None, 1)


@pytest.mark.parametrize("write", [trajectory, spans, browsing])
@pytest.mark.parametrize(
    ("changed", "aspect"),
    [("instructions", "instructions"), ("model", "model"), ("tool", "tools"), ("effort", "settings")],
)
def test_each_part_of_the_setup_is_compared(capsys, tmp_path, write, changed, aspect):
    found = as_json(capsys, write(tmp_path / "a.json"), write(tmp_path / "b.json", **{changed: "other"}))
    alike = dict.fromkeys(("instructions", "model", "tools", "settings"), "same")
    assert found["setup"] == alike | {aspect: "different"}
    assert found["summary"].startswith(f"They differ in {aspect}.")


def test_a_later_turn_has_the_instructions_that_its_conversation_began_with(capsys, tmp_path):
    a, b = rollout(tmp_path / "a.jsonl"), rollout(tmp_path / "b.jsonl", instructions="Be thorough.")
    assert main(["compare", a, b]) == 0
    printed = capsys.readouterr().out
    assert "Instructions: different · Model: same · Tools: not recorded" in printed
    assert "A  Be [-brief-].\n    B  Be {+thorough+}." in printed


def test_a_resumed_turn_keeps_what_the_first_was_told_besides_the_header(capsys, tmp_path):
    meta = codex.meta(codex.uuid7(1), base_instructions={"text": "Be brief."})
    first, second = codex.turn("one", "Hello", 100), codex.turn("two", "Again", 200)
    first.insert(1, codex.message("developer", "Ask before writing."))
    second.insert(1, meta)
    path = tmp_path / "a.jsonl"
    path.write_bytes(codex.as_lines(meta, first, second))
    assert as_json(capsys, f"{path}#one", f"{path}#two")["setup"]["instructions"] == "same"


@pytest.mark.parametrize(("other", "likeness"), [("Be brief.", "same"), ("Be long.", "different"), (None, "unknown")])
def test_instructions_that_were_not_recorded_are_not_called_the_same(capsys, tmp_path, other, likeness):
    a, b = claude(tmp_path / "a.jsonl", [bash("ls")]), claude(tmp_path / "b.jsonl", [bash("ls")], other)
    assert as_json(capsys, a, b)["setup"]["instructions"] == likeness


def test_a_run_cannot_be_compared_with_itself(capsys, tmp_path):
    path = claude(tmp_path / "a.jsonl", [bash("ls")])
    for again in (path, f"{path}#u0", f"{tmp_path}/../{tmp_path.name}#u0"):
        assert main(["compare", str(path), str(again)]) == 1
        assert "A run cannot be compared with itself." in capsys.readouterr().err


@pytest.mark.parametrize("name", ["compare-label-only", "compare-result-only"])
def test_the_shared_cases(capsys, samples, name):
    case = samples.parent / "cases" / name
    expected = json.loads((case / "case.json").read_text())["expected"]
    assert as_json(capsys, *sorted(case.glob("input/*"))).items() >= expected.items()
