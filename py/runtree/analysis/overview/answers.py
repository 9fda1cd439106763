"""The overview's question, and the small answer that is made for it from a sum of rollups."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import nlargest, nsmallest
from operator import attrgetter
from typing import Any, NamedTuple

from runtree.analysis import projects
from runtree.analysis.overview.disagreement import Disagreement, disagreement
from runtree.analysis.overview.leads import first_leads
from runtree.analysis.overview.rollups import Rollup
from runtree.analysis.overview.series import Chart, chart
from runtree.analysis.overview.slices import JOINT, UNDATED, Sighting, Tally, joined_tally
from runtree.analysis.overview.sums import LAST_DAY, Lead, Scope, SessionRow, Sum
from runtree.model import Totals
from runtree.model.annotation import Annotation

PAGE = 25


@dataclass(frozen=True)
class Question:
    scope: Scope = field(default_factory=Scope)
    widens: bool = False  # to all days, if there is nothing on these
    today: int = 0
    by: str = "project"
    measure: str = ""  # "dollars" or "tokens"; if empty, dollars where any are known
    order: str = "dollars"  # a field of a session's row
    descending: bool = True
    page: int = 0  # of the sessions, or of the calls
    most_repeats: int = 5
    # The subject whose calls are to be listed, if any.
    failure: str = ""
    file: str = ""


class Repeat(NamedTuple):
    subject: str
    times: int
    sessions: int


class Listed(NamedTuple):
    title: str  # of its session
    call: Sighting


@dataclass
class Answer:
    totals: Totals = field(default_factory=Totals)
    sessions: int = 0
    runs: int = 0
    usage_unknown: int = 0
    unread: int = 0
    projects: Mapping[str, str] = field(default_factory=dict)  # the label of each
    leads: Sequence[Lead] = ()
    disagreement: Disagreement | None = None
    measure: str = "dollars"
    chart: Chart = field(default_factory=Chart)
    failures: Sequence[Repeat] = ()
    failure_count: int = 0
    files: Sequence[Repeat] = ()
    file_count: int = 0
    rows: Sequence[SessionRow] = ()
    annotations: Mapping[str, Annotation] = field(default_factory=dict)  # of those rows, by `first`
    calls: Sequence[Listed] = ()
    call_count: int = 0
    page: int = 0
    is_widened: bool = False
    is_partial: bool = False  # some sessions are yet to be rolled up, or rebuilt


def answer(whole: Sum, question: Question) -> Answer:
    homes = projects.merged(cell.project for cell in whole.cells)
    labels = projects.labels(homes.values())
    failures = {subject: counts for subject, counts in whole.failures.items() if counts[0] > 1}
    files = _merged_files(whole.edits, homes)
    measure = question.measure or ("dollars" if whole.totals.dollars else "tokens")
    page = _existing_page(question, len(whole.rows))
    return Answer(
        totals=whole.totals,
        sessions=len(whole.rows),
        runs=whole.runs,
        usage_unknown=whole.usage_unknown,
        unread=whole.unread,
        projects={project: labels[home] for project, home in homes.items()},
        leads=first_leads(whole, homes),
        disagreement=disagreement(whole.tries),
        measure=measure,
        chart=chart(whole.cells, question.by, measure, homes, _ends(question)),
        failures=_commonest(failures, question.most_repeats),
        failure_count=len(failures),
        files=_commonest(files, question.most_repeats),
        file_count=len(files),
        rows=_first_rows(whole.rows, question, (page + 1) * PAGE)[page * PAGE :],
        page=page,
    )


def listing(rollups: Iterable[Rollup], question: Question) -> Answer:
    """The calls behind one failure or file, newest first."""
    found = [
        (rollup.first, Listed(rollup.title, call))
        for rollup in rollups
        for part in rollup.slices
        for call in (part.failures if question.failure else part.edits)
        if is_asked(call.subject, question)
    ]
    calls = sorted((each for _, each in found), key=lambda each: (-(each.call.spot.time or 0), each.call.spot.run))
    page = _existing_page(question, len(calls))
    sessions = len({first for first, _ in found})
    return Answer(sessions=sessions, calls=calls[page * PAGE :][:PAGE], call_count=len(calls), page=page)


def is_asked(subject: str, question: Question) -> bool:
    if question.failure:
        return subject == question.failure
    (chosen, _, chosen_path), (repository, _, path) = question.file.partition(JOINT), subject.partition(JOINT)
    return path == chosen_path and projects.is_same_repository(chosen, repository)


def _merged_files(edits: Tally, homes: Mapping[str, str]) -> Tally:
    if all(project == home for project, home in homes.items()):
        return edits
    split = ((subject.partition(JOINT), counts) for subject, counts in edits.items())
    return joined_tally((homes.get(project, project) + JOINT + path, counts) for (project, _, path), counts in split)


def _existing_page(question: Question, count: int) -> int:
    return min(question.page, max(count - 1, 0) // PAGE)


def _ends(question: Question) -> list[int]:
    scope = question.scope
    if scope.first_day == UNDATED or not scope.first_day:
        return []
    return [scope.first_day, question.today if scope.last_day == LAST_DAY else scope.last_day]


def _commonest(tally: Tally, most: int) -> list[Repeat]:
    ranked = nsmallest(most, tally.items(), key=lambda each: (-each[1][0], -each[1][1], each[0]))
    return [Repeat(subject, *counts) for subject, counts in ranked]


def _first_rows(rows: Sequence[SessionRow], question: Question, count: int) -> list[SessionRow]:
    """The first `count` sessions in the order asked for.

    Unknown values come last either way, and ties do not depend on the order of import.
    """
    words: dict[str, Callable[[SessionRow], Any]] = {
        "title": lambda row: row.title.casefold() or None,
        "project": lambda row: projects.short_name(row.project).casefold() or None,
    }
    values = list(map(words.get(question.order, attrgetter(question.order)), rows))
    known = [(value, row.first, row) for value, row in zip(values, rows, strict=True) if value is not None]
    found = [row for _, _, row in (nlargest if question.descending else nsmallest)(count, known)]
    unknown = (row for value, row in zip(values, rows, strict=True) if value is None)
    return found + nsmallest(count - len(found), unknown, key=attrgetter("first"))
