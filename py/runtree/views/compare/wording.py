"""A comparison in words, the same in the tab and in a terminal."""

from collections.abc import Callable
from typing import NamedTuple

from runtree.analysis.compare.alignment import Change, Comparison, Row, Stage
from runtree.analysis.compare.figures import Amount, Figure, Unit
from runtree.analysis.compare.folding import Fold
from runtree.analysis.compare.setups import Aspect, Likeness
from runtree.analysis.compare.steps import Call, Outcome, Step
from runtree.views.common import figures
from runtree.views.common.names import run_title

SIGNS = {Change.SAME: "=", Change.ONLY_A: "−", Change.ONLY_B: "+"}
CHANGES = {
    Change.SAME: "Same calls",
    Change.OUTCOME: "Same calls, different outcome",
    Change.ARGUMENTS: "Different arguments",
    Change.TOOLS: "Different calls",
    Change.ONLY_A: "Only in A",
    Change.ONLY_B: "Only in B",
}
PROMPTS_DIFFER = "Their prompts differ."
SAME_RUN = "A run cannot be compared with itself."
MOST_NAMED = 3
LONGEST_QUOTE = 40

_FORMATS: dict[Unit, Callable[[float | None], str]] = {
    Unit.COUNT: figures.number,
    Unit.MILLISECONDS: figures.duration,
    Unit.TOKENS: figures.compact,
    Unit.DOLLARS: figures.money,
}
_ENDINGS = {Outcome.OK: "worked", Outcome.FAILED: "failed", Outcome.UNFINISHED: "did not finish"}


class Conclusion(NamedTuple):
    headline: str
    reason: str
    caveats: list[str]
    earlier_result: str = ""  # where results differed before the runs parted


def verdict(comparison: Comparison) -> Conclusion:
    caveats = _caveats(comparison)
    if comparison.differences:
        first = comparison.differences[0]
        reason = _where(comparison, first) + _reason(comparison.rows[first])
        is_earlier = comparison.result_differences and comparison.result_differences[0] < first
        earlier = f"A result already differs at step {comparison.first_result_difference}." if is_earlier else ""
        return Conclusion(f"They part at step {comparison.first_divergence}.", reason, caveats, earlier)
    a, b = comparison.a.runs[0].status, comparison.b.runs[0].status
    ending = "" if a is b else f"Yet their status differs: {a} in A, {b} in B."
    if comparison.result_differences:
        first = comparison.result_differences[0]
        tools = listed([pair.a.deed.tool for pair in comparison.rows[first].calls if pair.a and pair.result_differs])
        headline = f"They made the same tool calls, but a result differs at step {comparison.first_result_difference}."
        reason = f"{_where(comparison, first)}What {tools} returned is not the same. {ending}"
        return Conclusion(headline, reason.strip(), caveats)
    if any(step.calls for row in comparison.rows for step in row.sides):
        return Conclusion("They made the same tool calls, with the same success.", ending, caveats)
    return Conclusion("There are no tool calls to compare.", ending, caveats)


def setup_differences(comparison: Comparison) -> str:
    names = [aspect.name for aspect in comparison.setup if aspect.likeness is Likeness.DIFFERENT]
    return f"They differ in {listed(names, most=len(names))}." if names else ""


def likeness(aspect: Aspect) -> str:
    if aspect.likeness is not Likeness.UNKNOWN:
        return aspect.likeness
    if aspect.a is None and aspect.b is None:
        return "not recorded"
    return f"not recorded in {'A' if aspect.a is None else 'B'}"


def relation(row: Row) -> str:
    return "Same calls, different result" if not row.differs and row.result_differs else CHANGES[row.change]


def sign(row: Row) -> str:
    """The sign between a row's two sides. It is empty for a row with no calls, since only calls are aligned."""
    if row.stage is Stage.START and len(row.sides) == 1:
        return SIGNS[row.change]
    if not row.differs and row.result_differs:
        return "≈"
    return SIGNS.get(row.change, "≠") if any(step.calls for step in row.sides) else ""


def step_name(step: Step) -> str:
    return "Call" if step.number is None else f"Step {step.number}"


def row_name(row: Row) -> str:
    if row.stage is Stage.END:
        return "Outcome"
    if row.stage is Stage.START:
        return "Subagent" if row.depth else "Task"
    if row.a and row.b and row.a.number != row.b.number:
        return f"{step_name(row.a)} of A, {step_name(row.b).lower()} of B"
    return step_name(row.sides[0])


def gist(row: Row, step: Step) -> str:
    """One line of what a side said, or of what went wrong."""
    if errors := step.errors:
        return errors[-1].error or errors[-1].preview
    said = step.messages if row.stage is Stage.STEP else step.events
    # A call that wrote no text is previewed by its tools, which have lines of their own.
    return next((event.preview for event in reversed(said) if event.size or not step.calls), "")


def fold_name(fold: Fold) -> str:
    counts = ((fold.steps, "step"), (fold.subagents, "subagent"))
    return " and ".join(figures.counted(*each) for each in counts if each[0]) + " with no difference"


def is_telling(figure: Figure) -> bool:
    """Whether a figure deserves a column. Cache tokens and subagents do not where neither run has any."""
    return bool(figure.a.value or figure.b.value) or figure.name not in ("subagents", "cacheRead", "cacheWrite")


def amount(figure: Figure, side: Amount) -> str:
    """One side's figure, with a tilde for an estimate, and a plus sign for a sum that leaves something out."""
    return "~" * side.estimated + _FORMATS[figure.unit](side.value) + "+" * side.partial


def change(figure: Figure) -> str:
    """How a figure changes from A to B. Empty where either is unknown."""
    if figure.change is None:
        return ""
    if abs(figure.change) < 1e-9:
        return "same"
    return (
        "~\N{NO-BREAK SPACE}" * figure.is_rough
        + ("+" if figure.change > 0 else "−")
        + _FORMATS[figure.unit](abs(figure.change))
    )


def _where(comparison: Comparison, position: int) -> str:
    *outer, row = comparison.path(position)
    return f"In the subagent “{run_title(row.sides[0].run)}”, step {row.number}: " if outer else ""


def _reason(row: Row) -> str:
    pairs = [pair for pair in row.calls if pair.change is not Change.SAME]
    if row.change is Change.ARGUMENTS:
        tools = {pair.a.deed.tool: None for pair in pairs if pair.a and pair.change is Change.ARGUMENTS}
        return f"Both called {listed(list(tools))}, with different arguments."
    unlike = [pair for pair in pairs if pair.change not in (Change.ARGUMENTS, Change.OUTCOME)]
    only_a = _called([pair.a for pair in unlike if pair.a])
    only_b = _called([pair.b for pair in unlike if pair.b])
    also = "also " if len(unlike) < len(row.calls) else "alone "
    clauses = [f"{side} {also}called {tools}." for side, tools in (("A", only_a), ("B", only_b)) if tools]
    if only_a and only_b:
        clauses = [f"A called {only_a} where B called {only_b}."]
    endings = [_endings(pair.a, pair.b) for pair in pairs if pair.a and pair.b and pair.change is Change.OUTCOME]
    return " ".join(clauses + endings[:1])


def _called(calls: list[Call]) -> str:
    """Names the tools of these calls. A single call comes with its preview, if that is short."""
    tools = listed([call.deed.tool for call in calls])
    preview = calls[0].event.preview if len(calls) == 1 else ""
    return f"{tools} “{preview}”" if 0 < len(preview) <= LONGEST_QUOTE else tools


def _endings(a: Call, b: Call) -> str:
    return f"The call to {a.deed.tool} {_ENDINGS[a.deed.outcome]} in A and {_ENDINGS[b.deed.outcome]} in B."


def listed(names: list[str], most: int = MOST_NAMED) -> str:
    names = list(dict.fromkeys(names))
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def _caveats(comparison: Comparison) -> list[str]:
    found = []
    if comparison.without_arguments:
        found.append("A run has no recorded arguments, so its calls are compared by tool and outcome alone.")
    if comparison.lone_subagents:
        found.append(f"No counterpart was found for {figures.counted(comparison.lone_subagents, 'subagent')}.")
    if comparison.unread:
        pairs = figures.counted(comparison.unread, "pair of runs", "pairs of runs")
        found.append(f"The steps of {pairs} were not read, and are not compared.")
    return found
