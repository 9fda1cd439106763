"""An import's progress, and its report."""

from collections.abc import Sequence

from markupsafe import Markup

from runtree.model import Report
from runtree.views.common import figures
from runtree.views.rendering import render

MOST_LINES = 200


def draw(report: Report, *, finished: bool, followable: Sequence[str] = ()) -> Markup:
    """Draws the progress or the report. `followable` names the folders to offer to follow."""
    # Most files in an agent's folder are not traces, which matters only when nothing else was found.
    found_nothing = not (report.added or report.updated or report.unchanged)
    others = figures.counted(len(report.other_files), "file is not a trace", "files are not traces")
    lists = [("What was skipped, and why", _problems(report), True), (others, _others(report), found_nothing)]
    empty = figures.counted(len(report.empty_files), "file holds", "files hold") + " no conversation"
    lists.append((empty, _empty(report), found_nothing))
    return render(
        "importing/report.html", report=report, finished=finished, followable=followable, lists=lists, most=MOST_LINES
    )


def as_text(report: Report) -> str:
    return "".join(f"{path}: {cause}\n" for path, cause in _problems(report) + _others(report) + _empty(report))


def _problems(report: Report) -> list[tuple[str, str]]:
    return [(problem.path, problem.cause) for problem in report.problems]


def _others(report: Report) -> list[tuple[str, str]]:
    return [(path, "not a trace in any known format") for path in report.other_files]


def _empty(report: Report) -> list[tuple[str, str]]:
    return [(path, "a trace with no conversation in it") for path in report.empty_files]
