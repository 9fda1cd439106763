"""`runtree show`: what went wrong in a run or a session, and its steps."""

import argparse
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from runtree.analysis.trajectory import Step, events_by_step
from runtree.api import Finding, Library, Run
from runtree.cli import stats
from runtree.cli.inputs import CommandError, add_reading_options, named
from runtree.cli.output import Paging, add_page_options, count, print_json, print_lines, print_sentences
from runtree.cli.tables import print_table
from runtree.model import Event, Kind, Part, Status
from runtree.views.common import costs, figures
from runtree.views.common.names import event_name, run_title
from runtree.views.common.previews import telling

MOST_FINDINGS = 30
LONGEST_LINE = 200  # of a step's content; a longer one is folded, so that a page of lines is a bounded amount


class _StepRow(NamedTuple):
    run: Run
    step: Step | None  # None stands for a run that has no steps


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser("show", description="Show the findings and steps of a run or a session.")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("name", metavar="PATH[#RUN_ID]", help="a file or a folder, or one run or session in it")
    parser.add_argument("--step", type=count, metavar="N", help="all that one step said; 0 is the prompt and the rest")
    add_reading_options(parser)
    add_page_options(parser, "steps", 100)
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> int:
    page = Paging.asked(arguments)
    with named(arguments, [arguments.name]) as library:
        if not library.runs:
            raise CommandError(f"{arguments.name}: no run matches the filters")
        if arguments.step is not None:
            _print_content(library, arguments, page._replace(noun="lines"))
            return 0
        rows, found = [row for run in library.runs for row in _rows(run)], _findings(library)
    shown = found if arguments.all else found[:MOST_FINDINGS]
    if arguments.json:
        more = {"findingsOmitted": len(found) - len(shown)} if shown != found else {}
        print_json(_as_json(library, page.of(rows), shown) | page.omitted(len(rows)) | more)
    else:
        print_sentences(_summary(library, shown, len(found)))
        _print_steps(page.of(rows), has_headings=len(library.runs) > 1)
    page.tell_rest(len(rows), is_json=arguments.json)
    return 0


def _findings(library: Library) -> list[Finding]:
    first, *others = library.roots
    return [each for session in library.sessions for each in session.findings] if others else first.findings


def _rows(run: Run) -> list[_StepRow]:
    """A row for each of a run's steps, and then for each tool call and error that belongs to no step."""
    steps = events_by_step(run.outline())
    loose = [event for event in steps.pop(None, ()) if event.is_tool_call or event.kind is Kind.ERROR]
    found = [*(Step.of(*each) for each in steps.items()), *(Step.of(None, [event]) for event in loose)]
    return [_StepRow(run, step) for step in found] or [_StepRow(run, None)]


def _as_json(library: Library, rows: Sequence[_StepRow], found: Sequence[Finding]) -> dict[str, Any]:
    return {
        "total": stats.summary_json(library.summary()),
        "findings": [finding._asdict() for finding in found],
        "runs": [
            {"id": run.id, "session": run.session_id, "parent": run.record.parent_id, "depth": run.depth}
            | {"title": run.title, "status": run.status, "source": run.source, "model": run.model, "path": run.path}
            for run in dict.fromkeys(row.run for row in rows)
        ],
        "steps": [_step_json(run, step) for run, step in rows if step],
    }


def _step_json(run: Run, step: Step) -> dict[str, Any]:
    calls = [
        {"tool": call.name, "preview": call.preview, "status": call.status, "error": call.error} for call in step.tools
    ]
    spent = {"tokens": step.totals.tokens, "cost": stats.dollars_json(step.totals), "milliseconds": step.duration}
    place = {"run": run.id, "step": step.number, "status": step.status, "inherited": step.inherited}
    return place | {"text": _said(step), "calls": calls} | spent


def _summary(library: Library, shown: Sequence[Finding], found: int) -> Iterator[str]:
    (first, *others), totals = library.roots, library.summary().totals
    if len(library.sessions) > 1:
        yield f"{len(library.sessions):,} sessions. Name one, or a run, as PATH#ID; `runtree tree` lists them."
    else:
        yield f"Session {library.sessions[0].id}  {library.sessions[0].title}" if others else _heading(first)
    amounts = {"run": len(library.runs), "step": totals.steps, "tool call": totals.tool_calls}
    spent = ["usage unknown" if totals.tokens is None else f"{figures.compact(totals.tokens)} tokens"]
    spent.append("cost unknown" if totals.dollars is None else figures.cost(totals))
    yield " · ".join([*(figures.counted(n, noun) for noun, n in amounts.items()), *spent, *costs.shortfalls(totals)])
    yield ""
    for finding in shown:
        yield f"{finding.kind}: {finding.text}" + (f"  [#{finding.run}]" if others or finding.run != first.id else "")
    if found > len(shown):
        yield f"… {found - len(shown):,} more findings: add --all"
    if not found:
        yield "No findings"


def _heading(run: Run) -> str:
    return "  ".join(filter(None, (run.id or "(no id)", run.status, run.agent, run_title(run.record))))


def _print_steps(rows: Sequence[_StepRow], *, has_headings: bool) -> None:
    for run, its_rows in groupby(rows, lambda row: row.run):
        print_sentences(["", ("Subagent " if run.depth else "Run ") + _heading(run)] if has_headings else [""])
        if cells := [line for _, step in its_rows if step for line in _cells(run, step)]:
            print_table([["Step", "Time", "Tokens", "Status", "What"], *cells], words=4)


def _cells(run: Run, step: Step) -> Iterator[list[str]]:
    """A step's lines in the table: one for what the model said, and one for each call."""
    lines = [[_status(call), _call(call, run)] for call in step.tools]
    if said := _said(step):
        lines.insert(0, [_status(step.lead), said])
    tokens = "copied" if step.inherited else figures.compact(step.totals.tokens)
    lead = [str(step.number or figures.UNKNOWN), figures.duration(step.duration), tokens]
    for at, line in enumerate(lines or [["", ""]]):
        yield [*(["", "", ""] if at else lead), *line]


def _said(step: Step) -> str:
    """What the model said in a step. Empty if it wrote no text, for its preview then only names the tools."""
    lead = step.lead
    return "" if lead.is_tool_call or (step.tools and not lead.size) else lead.error or lead.preview


def _status(event: Event) -> str:
    return "" if event.status is Status.DONE else event.status


def _call(call: Event, run: Run) -> str:
    return f"{event_name(call)}: {telling(call, run.record)}" + (f" → {call.error}" if call.error else "")


def _print_content(library: Library, arguments: argparse.Namespace, page: Paging) -> None:
    run, *others = library.roots
    if others:
        raise CommandError(f"{arguments.name}: holds {len(others) + 1} top-level runs; name one as PATH#RUN_ID")
    events = [event for event in run.events if (event.step or 0) == arguments.step and event.kind != Kind.MARK]
    if not events:
        raise CommandError(f"{arguments.name}: has no step {arguments.step}")
    lines = [
        ((event.id, event.name or event.kind, block.part, number), piece)
        for event in events
        for number, block in enumerate(event.content)
        for piece in _pieces("(an image)" if block.part is Part.IMAGE else block.text)
    ]
    blocks = [(key, [piece for _, piece in pieces]) for key, pieces in groupby(page.of(lines), lambda line: line[0])]
    if arguments.json:
        content = [{"event": key[0], "name": key[1], "part": key[2], "text": "".join(text)} for key, text in blocks]
        print_json({"run": run.id, "step": arguments.step, "content": content} | page.omitted(len(lines)))
    else:
        for (_, name, part, _), text in blocks:
            print_lines([f"{name} · {part}", *("  " + piece.rstrip("\r\n").expandtabs(4) for piece in text)])
    page.tell_rest(len(lines), is_json=arguments.json)


def _pieces(text: str) -> Iterator[str]:
    for line in text.splitlines(keepends=True):
        yield from (line[at : at + LONGEST_LINE] for at in range(0, len(line), LONGEST_LINE))
