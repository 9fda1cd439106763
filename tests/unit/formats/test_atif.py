import json
from dataclasses import replace
from itertools import permutations

import pytest
from atif import Trajectory

from runtree.formats import atif
from runtree.model import Flag, Kind, Part, Status, Usage
from tests.generate import webbrain
from tests.library import Library


def trajectory(id, *steps, session="s", **fields):
    return {
        "schema_version": "ATIF-v1.7",
        "session_id": session,
        "trajectory_id": id,
        "agent": {"name": "demo", "version": "1", "model_name": "demo-7b"},
        "steps": [{"step_id": number, **step} for number, step in enumerate(steps or [user(), agent()], 1)],
        **fields,
    }


def user(message="Do it", **fields):
    return {"source": "user", "message": message, **fields}


def agent(message="Done", **fields):
    metrics = {"prompt_tokens": 100, "completion_tokens": 10, "cached_tokens": 60}
    return {"source": "agent", "message": message, "metrics": metrics, **fields}


def calling(*results):
    calls = [{"tool_call_id": f"c{n}", "function_name": "work", "arguments": {"n": n}} for n in range(len(results))]
    answers = [{"source_call_id": f"c{n}", **result} for n, result in enumerate(results)]
    return agent("", tool_calls=calls, observation={"results": answers[::-1]})


def delegating(**reference):
    return calling({"content": "Reported", "subagent_trajectory_ref": [reference]})


@pytest.fixture
def save(tmp_path):
    def save(name, document):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(document))
        return path

    return save


def shape(library):
    return [(row["id"], row["session"], row["lineage"], row["depth"]) for row in library.tree()]


def test_steps_become_events(save):
    steps = [
        user(timestamp="2026-01-01T00:00:00Z"),
        calling({"content": "fine"}, {"content": "no such file", "extra": {"is_error": True}}),
        agent(timestamp="2026-01-01T00:00:05Z", reasoning_content="Hm"),
    ]
    library = Library(save("t.json", trajectory("a", *steps)))
    run = library.run("a")
    _, task, ask, good, bad, answer = library.outline(run)
    assert (run.title, run.status, run.duration) == ("Do it", Status.DONE, 5000)
    assert (run.task_event, run.answer_event) == (task.id, answer.id)
    assert (ask.kind, ask.name, ask.usage, answer.step) == (Kind.MODEL, "demo-7b", Usage(40, 10, 60), 2)
    assert (good.span_parent, good.status, bad.status, bad.error) == (
        ask.id,
        Status.DONE,
        Status.FAILED,
        "no such file",
    )
    assert [block.text for block in library.content(run, good)] == ['{"n": 0}', "fine"]
    assert [block.part for block in library.content(run, answer)] == [Part.THINKING, Part.ANSWER]
    assert answer.flags & Flag.TIME_INFERRED


def test_embedded_subagents_nest_under_their_calls(save):
    child = trajectory("b", delegating(trajectory_id="c"), session="own", subagent_trajectories=[trajectory("c")])
    root = trajectory("a", delegating(trajectory_id="b"), subagent_trajectories=[child, trajectory("uncalled")])
    library = Library(save("t.json", root | {"final_metrics": {"total_prompt_tokens": 9999}}))
    assert [(row[0], row[1], row[3]) for row in shape(library)] == [
        ("a", "s", 0),
        ("b", "s", 1),
        ("c", "s", 2),
        ("uncalled", "s", 1),
    ]
    spawn = library.outline(library.run("a"))[-1]
    assert (spawn.kind, spawn.id) == (Kind.SPAWN, library.run("b").spawn_event)
    assert library.stats()["total"]["input"] == 4 * 40


@pytest.mark.parametrize(
    ("reference", "session"),
    [
        ({"trajectory_path": "child.json"}, "own"),
        ({"trajectory_path": "/on/another/machine/child.json"}, None),
        ({"trajectory_id": "b"}, "s"),
        ({"session_id": "own"}, "own"),
    ],
)
def test_files_find_each_other_in_any_order(save, reference, session):
    paths = [
        save("root.json", trajectory("a", delegating(**reference), continued_trajectory_ref="more.json")),
        save("child.json", trajectory("b", session=session)),
        save("more.json", trajectory("c", session="s-cont-1")),
    ]
    for order in permutations(paths):
        library = Library()
        for path in order:
            library.add(path)
        assert shape(library) == [("a", "s", "root", 0), ("b", "s", "attached", 1), ("c", "s", "attached", 1)]


def test_trials_with_the_same_file_names_keep_apart(save, tmp_path):
    for trial in "xy":
        save(f"{trial}/root.json", trajectory(trial, delegating(trajectory_path="child.json")))
        save(f"{trial}/child.json", trajectory(f"{trial}-child"))
    assert [(row["id"], row["parent"]) for row in Library(tmp_path).tree() if row["depth"]] == [
        ("x-child", "x"),
        ("y-child", "y"),
    ]


def test_copied_context_is_shown_but_not_counted(save):
    steps = [user("Old", is_copied_context=True), agent(is_copied_context=True), user("New"), agent()]
    run = Library(save("t.json", trajectory("a", *steps))).run("a")
    assert (run.title, run.totals.model_calls, run.totals.steps, run.inherited.model_calls) == ("New", 1, 1, 1)


def test_a_compaction_holds_its_summary(save):
    step = {"source": "system", "message": "", "observation": {"results": [{"content": "So far"}]}}
    rewrites = [step | {"extra": {"context_management": {"boundary": each}}} for each in ("replace", "append")]
    library = Library(save("t.json", trajectory("a", *rewrites)))
    _, compaction, injection, _ = library.outline(library.run("a"))
    assert (compaction.kind, injection.kind) == (Kind.COMPACTION, Kind.NOTE)
    assert [block[:2] for block in library.content(library.run("a"), compaction)] == [(Part.SUMMARY, "So far")]


def test_call_counts_and_final_metrics(save):
    counted = trajectory("a", agent(llm_call_count=3), agent(llm_call_count=0, metrics=None))
    unmetered = trajectory("b", agent(metrics=None), final_metrics={"total_prompt_tokens": 70})
    library = Library(save("a.json", counted), save("b.json", unmetered))
    assert (library.run("a").totals.model_calls, library.run("a").totals.input) == (3, 40)
    assert library.run("b").totals.input == 70


def test_a_growing_trajectory_with_no_id_is_one_run(save):
    library = Library(save("t.json", trajectory(None, user())))
    library.add(save("t.json", trajectory(None, user(), agent())))
    assert [run.totals.model_calls for run in library.runs()] == [1]


def test_bad_input_is_named(save):
    broken = trajectory("a", agent(timestamp="noon"), agent(source="robot"), subagent_trajectories=[7])
    library = Library(save("a.json", broken), save("b.json", trajectory("b", schema_version="ATIF-v2.0")))
    assert [run.id for run in library.runs()] == ["a"]
    for cause in ("timestamp is not a time", "source is none of", "not an object", "only ATIF-v1 can be read"):
        assert cause in repr(library.report)


def assert_round_trip(library, tmp_path):
    exported = tmp_path / "export.atif.json"
    exported.write_bytes(b"".join(atif.write(library.full_runs())))
    Trajectory.model_validate(json.loads(exported.read_bytes()))
    back = Library(exported)
    assert back.tree() == library.tree()
    assert back.stats() == library.stats()
    for ours, theirs in zip(library.runs(), back.runs(), strict=True):
        assert (theirs.title, theirs.status, theirs.duration) == (ours.title, ours.status, ours.duration)
        assert theirs.totals == pytest.approx(ours.totals)
        assert bool(theirs.spawn_event) == bool(ours.spawn_event)


def test_every_kind_of_lineage_survives_an_export(tmp_path):
    work = [*webbrain.call(1, "\ud83d", cost=0.5), webbrain.tool(ok=False), webbrain.screenshot(), webbrain.request(2)]
    runs = [
        webbrain.run("root", events=[*work, webbrain.error()], status="error"),
        webbrain.run("child", parent="root", events=[webbrain.tool(step=None)], stepCount=4, totalInputTokens=50),
        webbrain.run("orphan", parent="gone", userMessage=None),
        webbrain.run("elsewhere", "other", parent="root"),
        webbrain.run("loop", parent="loop"),
        webbrain.run("twin"),
        webbrain.run("twin", started=webbrain.START + 1),
        webbrain.run(None),
        *(webbrain.run(f"deep{n}", "deep", parent=f"deep{n - 1}" if n else None) for n in range(300)),
    ]
    assert_round_trip(Library(webbrain.write(tmp_path / "runs.json", runs)), tmp_path)


def test_an_export_holds_only_the_content_that_it_is_given(tmp_path):
    work = [*webbrain.call(1, "said " * 30 + "secret"), webbrain.tool(result="secret")]
    (full,) = Library(webbrain.write(tmp_path / "runs.json", [webbrain.run("a", events=work)])).full_runs()
    assert b"".join(atif.write([full])).count(b"secret") == 2
    emptied = b"".join(atif.write([replace(full, contents=[[] for _ in full.events])]))
    assert b"secret" not in emptied
    assert Trajectory.model_validate_json(emptied).trajectory_id == "a"


@pytest.mark.parametrize("folder", ["atif", "claude-code", "codex", "harness", "otlp", "webbrain"])
def test_samples_export_as_valid_atif(samples, folder):
    library = Library(samples / folder)
    assert library.runs()
    Trajectory.model_validate_json(b"".join(atif.write(library.full_runs())))


def test_a_sample_continuation_joins_its_beginning(samples):
    library = Library(samples / "atif" / "continuation")
    assert [row["depth"] for row in library.tree()] == [0, 1]
    assert library.stats()["total"]["input"] == 6502  # its final metrics say 7,802, with the subagents
