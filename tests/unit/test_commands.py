"""`runtree tree` and `runtree stats`."""

import json
import os

import pytest

from runtree.cli.main import main
from tests.generate.webbrain import START, call, run, tool, write


@pytest.fixture
def runs(tmp_path):
    top = run("a", events=[*call(1, input=100, output=10), tool()], userMessage="Red \x1b[31m")
    return str(write(tmp_path / "runs.json", [top, run("b", parent="a"), run("c", parent="x", started=START + 1)]))


def test_tree_as_json(runs, capsys):
    assert main(["tree", "--json", runs]) == 0
    found = json.loads(capsys.readouterr().out)["runs"]
    assert [found[1].pop(key) for key in ("title", "status", "source", "cost")] == ["Task b", "done", "webbrain", None]
    assert [{key: run[key] for key in found[1]} for run in found] == [
        {"id": "a", "session": "s", "parent": None, "lineage": "root", "depth": 0},
        {"id": "b", "session": "s", "parent": "a", "lineage": "attached", "depth": 1},
        {"id": "c", "session": "s", "parent": "x", "lineage": "missing-parent", "depth": 0},
    ]


def test_tree_prints_no_control_codes(runs, capsys):
    main(["tree", runs])
    assert capsys.readouterr().out.splitlines() == [
        "Session s",
        r"  a  done  Red \x1b[31m",
        "    b  done  Task b",
        "  c  done  Task c  [missing-parent: x]",
    ]


def test_stats_sum_what_is_known_and_count_the_rest(runs, capsys):
    main(["stats", "--json", runs])
    total = {"runs": 3, "modelCalls": 1, "toolCalls": 1, "input": 100, "output": 10}
    total |= {"cacheRead": 0, "cacheWrite": 0, "usageUnknown": 2, "failedCalls": 0}
    total |= {"cost": None, "unpricedCalls": 1, "lowEstimates": 0, "missingSubagents": 0}
    sessions = [{"id": "s", **total, "statedCost": None}]
    assert json.loads(capsys.readouterr().out) == {"total": total, "sessions": sessions}
    main(["stats", runs])
    assert capsys.readouterr().out.splitlines()[-1].split()[-4:] == ["unknown", "unknown", "2", "unknown"]


@pytest.mark.parametrize(
    ("second", "cost", "signs"),
    [({"cost": 0.5}, "$0.75", []), ({"model": "gpt-4o"}, "~$2.75", ["~"]), ({"model": "unlisted"}, "$0.25+", ["+"])],
)
def test_the_table_tells_a_recorded_cost_from_an_estimated_or_partial_one(tmp_path, capsys, second, cost, signs):
    events = [*call(1, cost=0.25), *call(2, input=10**6, output=0, **second)]
    main(["stats", str(write(tmp_path / "runs.json", [run("a", events=events)]))])
    _, _, total, *legend = capsys.readouterr().out.splitlines()
    assert (total.split()[-1], [line[0] for line in legend]) == (cost, signs)


@pytest.mark.parametrize(("content", "cause"), [(None, "no such file"), ("", "empty"), ('{"a": 1}', "not a trace")])
def test_unusable_input_fails_with_one_line(tmp_path, capsys, content, cause):
    path = tmp_path / "odd.json"
    if content is not None:
        path.write_text(content)
    assert main(["stats", str(path)]) == 1
    out, err = capsys.readouterr()
    [line] = err.splitlines()
    assert (out, str(path) in line, cause in line) == ("", True, True)


def test_a_bad_file_beside_a_good_one_is_a_warning(runs, tmp_path, capsys):
    (tmp_path / "cut.json").write_text('{"schema": "webbrain-trace/1", "runs": [')
    assert main(["tree", "--json", str(tmp_path)]) == 0
    out, err = capsys.readouterr()
    assert len(json.loads(out)["runs"]) == 3
    assert "cut.json" in err


def test_what_is_not_read_is_named(runs, tmp_path, capsys):
    (tmp_path / "linked").symlink_to(tmp_path.parent)
    assert main(["stats", str(tmp_path)]) == 0
    assert "linked: a link to a folder" in capsys.readouterr().err
    assert main(["stats", runs, os.devnull]) == 1
    assert "not a regular file" in capsys.readouterr().err
