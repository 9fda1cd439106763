"""Runs or steps as CSV. An unknown figure is an empty cell, and each row holds only its own work, so columns add up."""

import csv
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from io import StringIO

from runtree.analysis.spawns import missing_subagents
from runtree.analysis.trajectory import Step, events_by_step
from runtree.model import Event, Flag, FullRun, Totals
from runtree.views.export.text import encoded, visible

Cell = str | float | None

_TOTALS = {
    "model_calls": "model_calls",
    "tool_calls": "tool_calls",
    "failed_calls": "failed_tool_calls",
    "errors": "errors",
    "input": "input_tokens",
    "cache_read": "cache_read_tokens",
    "cache_write": "cache_write_tokens",
    "output": "output_tokens",
    "cost": "recorded_cost_usd",
    "estimate": "estimated_cost_usd",
    "unpriced_calls": "unpriced_calls",
    "low_estimates": "low_estimates",
}
_RUN_HEADINGS = (
    *("session", "run", "parent", "lineage", "depth", "source", "project", "agent", "model", "title", "status"),
    *("started_at", "duration_ms", "steps", *_TOTALS.values(), "missing_subagents", "stated_session_cost_usd"),
)
_STEP_HEADINGS = (
    *("session", "run", "step", "status", "inherited", "summary", "tools", "error", "started_at", "duration_ms"),
    *_TOTALS.values(),
)
# Where a spreadsheet may take a formula to begin. In some locales it starts a new cell at a semicolon or a tab.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[ "]{0,99}[=+\-@＝＋－＠])|^(?=\s)""")


def of_runs(runs: Sequence[FullRun]) -> Iterator[bytes]:
    yield BOM_UTF8 + _lines([_RUN_HEADINGS])
    missing = missing_subagents((full.run for full in runs), (full.run for full in runs))
    for full in runs:
        run = full.run
        place = run.session, run.id, run.parent_id, full.lineage, full.depth
        about = run.source, run.project, run.agent, run.model, run.annotations.own.name or run.title, run.status
        figures = run.totals.steps, *_figures(run.totals), missing.get(run.key, 0), run.session_cost
        yield _lines([(*place, *about, _time(run.started_at), run.duration, *figures)])


def of_steps(runs: Sequence[FullRun]) -> Iterator[bytes]:
    yield BOM_UTF8 + _lines([_STEP_HEADINGS])
    for full in runs:
        steps = events_by_step(full.events).items()
        yield _lines((full.run.session, full.run.id, *_step(number, events)) for number, events in steps)


def _step(number: int | None, events: list[Event]) -> tuple[Cell, ...]:
    step = Step.of(number, events)
    tools, error = " ".join(tool.name for tool in step.tools), step.failures[0].error if step.failures else ""
    started_at = _time(min((event.started_at for event in events if event.started_at), default=None))
    own = Totals.of(event for event in events if not event.flags & Flag.INHERITED)
    said = step.status, str(step.inherited).lower(), step.lead.preview, tools, error
    return number, *said, started_at, step.duration, *_figures(own)


def _figures(totals: Totals) -> Iterator[Cell]:
    return (getattr(totals, name) for name in _TOTALS)


def _time(time: float | None) -> str | None:
    return datetime.fromtimestamp(time / 1000, UTC).isoformat(timespec="milliseconds") if time else None


def _lines(rows: Iterable[Iterable[Cell]]) -> bytes:
    lines = StringIO()
    csv.writer(lines).writerows(map(_cell, row) for row in rows)
    return encoded(lines.getvalue())


def _cell(value: Cell) -> Cell:
    if isinstance(value, str):
        return _FORMULA.sub("'", visible(value))
    return f"{value:.9f}".rstrip("0").rstrip(".") if isinstance(value, float) else value
