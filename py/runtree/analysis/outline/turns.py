"""A session's turns, each with its subagents."""

from collections.abc import Sequence
from typing import NamedTuple

from runtree.analysis.changes.calls import EditOrCommand
from runtree.analysis.changes.files import changes_in
from runtree.analysis.changes.sections import Lines
from runtree.analysis.family import Family
from runtree.analysis.findings import breaks
from runtree.analysis.findings.rule import Case, Evidence
from runtree.analysis.outline.commands import Commit, Tests, commits, tests_in
from runtree.analysis.sessions import summarise
from runtree.model import Event, Kind, Run, Status, Totals


class SessionTurn(NamedTuple):
    """A turn of a session, with its subagents, as far as run records tell."""

    number: int | None  # None for an agent that no turn launched, such as one that compacts
    runs: Sequence[Run]  # its own first

    @property
    def run(self) -> Run:
        return self.runs[0]

    @property
    def totals(self) -> Totals:
        return summarise(self.runs).totals


class Work(NamedTuple):
    """What a turn did, from its events: files changed, commits, tests, and how it ended."""

    ending: str  # the start of its answer, or of its error
    files: int
    lines: Lines
    commits: Sequence[Commit]
    tests: Tests | None


def turns_of(session: Family) -> list[SessionTurn]:
    families: list[list[Run]] = []
    for run in session.runs:
        if session.parent(run) is None:
            families.append([])
        families[-1].append(run)
    numbers = iter(range(1, len(families) + 1))
    return [SessionTurn(None if runs[0].agent else next(numbers), runs) for runs in families]


def turn_numbers(session: Family) -> dict[str, int]:
    """Each run's turn number, by run key. A subagent has the number of the turn that launched it."""
    return {run.key: turn.number for turn in turns_of(session) if turn.number for run in turn.runs}


def with_cache_breaks(session: Family) -> set[str]:
    """The keys of a session's runs that have a cache break."""
    evidence = Evidence(session, [Case(run, session) for run in session.runs if not run.is_copy])
    return {fact.run.key for fact in breaks.RULE.find(evidence)}


def work_of(run: Run, outline: Sequence[Event], calls: Sequence[EditOrCommand]) -> Work:
    """Sum up what a turn did.

    `calls` are those of the run and its subagents, in order, with the output of the telling commands.
    """
    changes = changes_in(calls, run.project)
    commands = changes.commands
    return Work(_ending(run, outline), len(changes.files), changes.lines, list(commits(commands)), tests_in(commands))


def _ending(run: Run, outline: Sequence[Event]) -> str:
    if run.status is Status.FAILED:
        failed = [event for event in outline if event.status is Status.FAILED and event.error]
        causes = [event for event in failed if event.kind in (Kind.ERROR, Kind.MODEL)] or failed
        return causes[-1].error if causes else ""
    return next((event.preview for event in reversed(outline) if event.id == run.answer_event), "")
