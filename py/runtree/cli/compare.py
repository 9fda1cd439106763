"""`runtree compare`: where two runs part."""

import argparse
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from runtree import api
from runtree.analysis.compare import figures, passages
from runtree.analysis.compare.alignment import Comparison, Row, Stage
from runtree.analysis.compare.folding import Fold, folded
from runtree.analysis.compare.setups import Likeness
from runtree.analysis.compare.steps import Call, Outcome, Step
from runtree.analysis.compare.words import Piece, diff
from runtree.cli.inputs import CommandError, add_reading_options, named, path_and_run
from runtree.cli.output import Paging, add_page_options, print_json, print_lines, printable, warn
from runtree.model import Run
from runtree.views.common.names import run_title
from runtree.views.compare import wording

COLUMN = 58  # the widest that each side gets
NARROWEST_COLUMN = 20
MARGINS = 24  # beside the two columns: signs, and a change or two
EVERY_CALL = slice(None)


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser("compare", description="Find where two runs part.")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("a", metavar="A", help="a file, or FILE#RUN_ID")
    parser.add_argument("b", metavar="B", help="another")
    add_reading_options(parser)
    add_page_options(parser, "lines", 2000, bounds_json=False)
    parser.set_defaults(run=_run)


def as_json(comparison: Comparison) -> dict[str, Any]:
    verdict = wording.verdict(comparison)
    return {
        "firstDivergence": comparison.first_divergence,
        "firstResultDifference": comparison.first_result_difference,
        "summary": f"{wording.setup_differences(comparison)} {_verdict_line(verdict)}".strip(),
        "setup": {aspect.name: aspect.likeness for aspect in comparison.setup},
        "caveats": verdict.caveats,
        "promptsDiffer": comparison.prompts_differ,
        "differences": len(comparison.differences),
        "a": _run_json(comparison.a.runs[0]),
        "b": _run_json(comparison.b.runs[0]),
        "totals": _figures_json(figures.overall(comparison.a, comparison.b)),
        "steps": [_row_json(row) for row in comparison.rows if row.stage is Stage.STEP],
    }


def _run(arguments: argparse.Namespace) -> int:
    page = Paging.asked(arguments)
    # A library for each, so that two saves of one run stay two runs.
    with ExitStack() as opened:
        names = arguments.a, arguments.b
        a, b = (_choose(opened.enter_context(named(arguments, [name])), name) for name in names)
        if (Path(a.path).resolve(), a.record.key) == (Path(b.path).resolve(), b.record.key):
            raise CommandError(f"{arguments.b}: this is the same run as {arguments.a}. {wording.SAME_RUN}")
        comparison = a.compare(b)
        if arguments.json:
            found, page = as_json(comparison), page._replace(noun="steps")
            total = len(found["steps"])
            print_json(found | {"steps": page.of(found["steps"])} | page.omitted(total))
        else:
            lines = [*_summary(comparison), "", *_rows(comparison), *_differing_words(comparison, a, b)]
            total = len(lines)
            print_lines(line.replace("\N{NO-BREAK SPACE}", " ") for line in page.of(lines))
    page.tell_rest(total, is_json=arguments.json)
    return 0


def _choose(library: api.Library, name: str) -> api.Run:
    path, _ = path_and_run(name)
    roots = library.roots
    if not roots:
        raise CommandError(f"{name}: no run matches the filters")
    roots = [run for run in roots if Path(run.path).resolve() == path.resolve()] or roots
    chosen = next((run for run in roots if run.record.totals.steps), roots[0])
    if len(roots) > 1:
        warn(f"{path}: holds {len(roots)} top-level runs, so {chosen.id} is taken; name another as FILE#RUN_ID")
    return chosen


def _differing_words(comparison: Comparison, a: api.Run, b: api.Run) -> Iterator[str]:
    if unlike := [aspect for aspect in comparison.setup if aspect.likeness is Likeness.DIFFERENT]:
        yield from _words("Setup", [passages.setup_section(unlike)._replace(tool="")])
    # A result that differs before the runs part is often the reason why they do.
    for position in sorted({*comparison.result_differences[:1], *comparison.differences[:1]}):
        row = comparison.rows[position]
        said = _contents(a, row, row.a), _contents(b, row, row.b)
        yield from _words(wording.row_name(row), passages.sections(row, *said, EVERY_CALL))


def _contents(top: api.Run, row: Row, step: Step | None) -> passages.Contents:
    wanted = {event.id for event in passages.wanted(row, step, EVERY_CALL)}
    runs = (run for run in (top, *top.descendants) if step and run.record is step.run)
    return {event.id: event.content for run in runs for event in run.events if event.id in wanted}


def _summary(comparison: Comparison) -> Iterator[str]:
    for side, family in (("A", comparison.a), ("B", comparison.b)):
        run = family.runs[0]
        yield f"{side}  " + " · ".join(filter(None, (run_title(run), run.status, run.model, run.id)))
    verdict = wording.verdict(comparison)
    prompts = [wording.PROMPTS_DIFFER] if comparison.prompts_differ else []
    yield from ("", " · ".join(f"{each.name.capitalize()}: {wording.likeness(each)}" for each in comparison.setup))
    yield from (_verdict_line(verdict), *prompts, *verdict.caveats, "")
    yield f"{'':14}{'A':>12}{'B':>12}{'Change':>12}"
    for figure in filter(wording.is_telling, figures.overall(comparison.a, comparison.b)):
        cells = (wording.amount(figure, figure.a), wording.amount(figure, figure.b), wording.change(figure))
        yield figure.label.ljust(14) + "".join(cell.rjust(12) for cell in cells)


def _verdict_line(verdict: wording.Conclusion) -> str:
    return " ".join(filter(None, (verdict.headline, verdict.reason, verdict.earlier_result)))


def _rows(comparison: Comparison) -> Iterator[str]:
    for item in folded(comparison):
        if isinstance(item, Fold):
            yield f"  {_indent(item.depth)}… {wording.fold_name(item)}"
            continue
        row = comparison.rows[item]
        changes = [f"{each.label.lower()} {wording.change(each)}" for each in figures.of_step(row) if each.change]
        heading = _columns(row, _heading(row, row.a), _heading(row, row.b))
        yield f"{wording.sign(row):2}{heading}  {', '.join(changes) if row.stage is Stage.STEP else ''}"
        for pair in row.calls:
            yield "  " + _columns(row, _call(pair.a), _call(pair.b)) + "  different result" * pair.result_differs


def _indent(depth: int) -> str:
    return "  " * min(depth, 10)


def _columns(row: Row, *cells: str) -> str:
    texts = (printable(_indent(row.depth) + cell) for cell in cells)
    fitting = (shutil.get_terminal_size().columns - MARGINS) // 2 if sys.stdout.isatty() else COLUMN
    width = min(max(fitting, NARROWEST_COLUMN), COLUMN)
    return " | ".join(text.ljust(width) if len(text) <= width else text[: width - 1] + "…" for text in texts)


def _heading(row: Row, step: Step | None) -> str:
    if step is None:
        return ""
    if row.stage is Stage.START:
        return f"{wording.row_name(row)}: {run_title(step.run)}"
    name = wording.step_name(step) if row.stage is Stage.STEP else step.run.status.capitalize()
    return ": ".join(filter(None, (name, wording.gist(row, step))))


def _call(call: Call | None) -> str:
    if call is None:
        return ""
    outcome = "" if call.deed.outcome is Outcome.OK else f" ({call.deed.outcome})"
    return f"  {call.event.name}{outcome} {call.event.preview}"


def _words(heading: str, sections: list[passages.Section]) -> Iterator[str]:
    """The words that differ, marked as `git diff --word-diff` does."""
    yield from ("", f"{heading}: [-only in A-] {{+only in B+}}")
    for section in sections:
        for passage in section.passages:
            found = diff(passage.a or "", passage.b or "")
            yield "  " + " · ".join(filter(None, (section.tool, passage.label))) + (": same" if found.is_equal else "")
            for hunk in (hunk for hunk in found.hunks if hunk.changed):
                yield from _marked("A", hunk.a, "[-{}-]")
                yield from _marked("B", hunk.b, "{{+{}+}}")
            if found.is_cut and not found.is_equal:
                yield "    … the rest is too long to compare"


def _marked(side: str, pieces: list[Piece], mark: str) -> Iterator[str]:
    for_lines = ((piece, piece.text.rstrip("\r\n")) for piece in pieces)
    text = "".join(
        mark.format(bare) + each.text[len(bare) :] if each.changed else each.text for each, bare in for_lines
    )
    return (f"    {side}  {line}" for line in text.expandtabs(4).splitlines())


def _run_json(run: Run) -> dict[str, Any]:
    return {"id": run.id, "session": run.session, "title": run.title, "status": run.status, "model": run.model}


def _figures_json(found: list[figures.Figure]) -> dict[str, Any]:
    return {
        each.name: {"a": each.a.value, "b": each.b.value, "change": each.change, "exact": not each.is_rough}
        for each in found
    }


def _row_json(row: Row) -> dict[str, Any]:
    def side(step: Step | None) -> dict[str, Any] | None:
        if step is None:
            return None
        calls = [{"tool": deed.tool, "preview": event.preview, "outcome": deed.outcome} for deed, event in step.calls]
        return {"run": step.run.id, "step": step.number, "calls": calls}

    found = {"depth": row.depth, "differs": row.differs, "change": row.change, "a": side(row.a), "b": side(row.b)}
    return found | {"resultDiffers": row.result_differs} | _figures_json(figures.of_step(row))
