"""Small inputs that the product once got wrong, each against the right values in its `case.json`."""

import json
from pathlib import Path

import pytest

from runtree.analysis.sessions import summarise
from runtree.cli.main import main
from runtree.formats.outline import leaves
from tests.library import Library

CASES = Path(__file__).parents[3] / "shared" / "cases"


class Case:
    """Each method checks the expected value of the same name."""

    def __init__(self, path, scratch, capsys):
        self.path, self.scratch, self.capsys = str(path), scratch, capsys

    def run(self, *words):
        assert main([*words, self.path]) == 0
        return self.capsys.readouterr()

    def exported(self):
        file = self.scratch / "trajectory.json"
        self.run("export", "--to", "atif", "-o", str(file))
        return json.loads(file.read_text())

    def totals(self):
        return summarise(Library(self.path).runs()).totals

    def total(self, expected):
        found = json.loads(self.run("stats", "--json").out)["total"]
        assert {name: found[name] for name in expected} == expected

    def dollars(self, expected):
        assert self.totals().dollars == pytest.approx(expected, abs=0.005)

    def failed_calls(self, expected):
        assert self.totals().failed_calls == expected

    def title(self, expected):
        assert Library(self.path).runs()[0].title == expected

    def attached_to(self, expected):
        top, *children = json.loads(self.run("tree", "--json").out)["runs"]
        assert {(row["parent"], row["lineage"], row["session"]) for row in children} == {
            (expected, "attached", top["session"])
        }

    def warnings(self, expected):
        assert len(self.run("stats").err.splitlines()) == expected

    def atif_steps(self, expected):
        assert len(self.exported()["steps"]) == expected

    def atif_holds(self, expected):
        said = "\n".join(leaves(self.exported()))
        assert [text for text in expected if text not in said] == []


CHECKS = {
    "total": Case.total,
    "dollars": Case.dollars,
    "failedCalls": Case.failed_calls,
    "title": Case.title,
    "attachedTo": Case.attached_to,
    "warnings": Case.warnings,
    "atifSteps": Case.atif_steps,
    "atifHolds": Case.atif_holds,
}


def expectations():
    if not CASES.is_dir():
        skip = pytest.mark.skip(reason="there is no shared/cases folder beside the project")
        return [pytest.param(None, None, None, marks=skip)]
    return [
        pytest.param(file.parent, CHECKS[name], value, id=f"{file.parent.name}-{name}")
        for file in sorted(CASES.glob("*/case.json"))
        for name, value in json.loads(file.read_text())["expected"].items()
        if name in CHECKS
    ]


@pytest.mark.parametrize(("folder", "check", "expected"), expectations())
def test_case(folder, check, expected, tmp_path, capsys):
    check(Case(folder / "input", tmp_path, capsys), expected)
