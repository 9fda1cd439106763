"""Variants in words, the same in the tab and in a terminal."""

from collections.abc import Sequence
from typing import NamedTuple

from runtree.analysis.variants.answers import Answer, Offer, VariantRow
from runtree.analysis.variants.differences import Departure, Difference
from runtree.analysis.variants.grouping import Middle
from runtree.analysis.variants.sketches import Stroke, StrokeKind
from runtree.analysis.variants.splits import DAY, Side
from runtree.views.common import figures
from runtree.views.compare.wording import listed

NO_CALLS = "No tool calls"
MOST_SCORES = 3
MOST_TOLD = 3  # of the other variants, in one sentence

_SIGNS = {StrokeKind.CHANGED: "*", StrokeKind.SKIPPED: "−"}


class _Verb(NamedTuple):
    one: str
    many: str
    rest: str = "{tools}"


_VERBS = {
    Departure.SKIPS: _Verb("skips", "skip"),
    Departure.ADDS: _Verb("also calls", "also call"),
    Departure.REPEATS: _Verb("repeats", "repeat"),
    Departure.LOOPS: _Verb("loops", "loop", "on {tools}"),
    Departure.REORDERS: _Verb("calls", "call", "{tools} in another order"),
    Departure.REPLACES: _Verb("calls", "call", "{tools} instead of {instead_of}"),
    Departure.ARGUMENTS: _Verb("calls", "call", "{tools} with {argument}"),
    Departure.FAILS: _Verb("fails", "fail", "at {tools}"),
    Departure.SUCCEEDS: _Verb("succeeds", "succeed", "at {tools}"),
    Departure.UNFINISHED: _Verb("does not finish", "do not finish"),
    Departure.SUBAGENTS: _Verb("has", "have", "other subagents"),
    Departure.UNRECORDED: _Verb("differs", "differ", "in whether arguments were recorded"),
}


def deed(difference: Difference, count: int = 1) -> str:
    """Says what `count` runs do differently, as in "skips policy"."""
    verb = _VERBS[difference.departure]
    tools, instead_of = listed(list(difference.tools)), listed(list(difference.instead_of))
    rest = verb.rest.format(tools=tools, instead_of=instead_of, argument=_argument(difference))
    return f"{verb.one if count == 1 else verb.many} {rest}"


def how(difference: Difference) -> str:
    said = deed(difference) + (f", {figures.number(difference.times)} times" if difference.times else "")
    return said[0].upper() + said[1:]


def where(difference: Difference) -> str:
    parts = [f"turn {difference.turn}"] if difference.turn else []
    parts += [f"step {difference.step}"] if difference.step is not None else []
    return ", ".join(parts + ["in a subagent"] * difference.in_subagent)


def later(difference: Difference) -> str:
    return figures.counted(difference.later, "later step differs", "later steps differ") if difference.later else ""


def contrast(offer: Offer) -> str:
    """How a run in the Compare menu differs from the one on screen."""
    if offer.difference is None:
        return "The same tool calls" if offer.against else "Could not be read"
    return " · ".join(filter(None, [how(offer.difference), where(offer.difference)]))


def baseline(rows: Sequence[VariantRow]) -> str:
    """What to call the first variant, against which the others are told."""
    if len(rows) < 2:
        return "The only path"
    return "The commonest path" if rows[0].count > rows[1].count else "The first of the commonest paths"


def counted_attempts(found: Answer, count: int) -> str:
    return figures.counted(count, "conversation" if found.are_conversations else "run")


def gist(found: Answer) -> str:
    """Sums up the variants, as in "12 runs: 7 alike, 3 skip policy, 2 others"."""
    whole, (commonest, *others) = counted_attempts(found, found.attempts), found.rows
    if found.variants == 1:
        return f"{whole}, all alike" if found.attempts > 1 else whole
    if commonest.count == 1:
        return f"{whole}, no two alike"
    told = [(row.count, row.difference) for row in others[:MOST_TOLD] if row.difference]
    parts = [f"{figures.number(count)} {deed(difference, count)}" for count, difference in told]
    if rest := found.attempts - commonest.count - sum(count for count, _ in told):
        parts.append(figures.counted(rest, "other"))
    return f"{whole}: {figures.number(commonest.count)} alike, {', '.join(parts)}"


def stroke_name(stroke: Stroke) -> str:
    if stroke.kind is StrokeKind.ELIDED:
        return f"… {figures.counted(stroke.steps, 'step')}"
    return " + ".join(tool if calls == 1 else f"{calls} {tool}" for tool, calls in stroke.tools)


def stroke_signs(stroke: Stroke) -> str:
    """The words that say a stroke failed, and how often it is repeated."""
    is_repeated = stroke.steps > 1 and stroke.kind is not StrokeKind.ELIDED
    return " ".join(["failed"] * stroke.has_failed + [f"×{figures.number(stroke.steps)}"] * is_repeated)


def stroke_text(stroke: Stroke) -> str:
    return f"{stroke_name(stroke)} {stroke_signs(stroke)}".rstrip()


def path_text(sketch: Sequence[Stroke]) -> str:
    """A path as one line for a terminal. A star marks a step that differs, and a minus one that is skipped."""
    return " → ".join(_SIGNS.get(stroke.kind, "") + stroke_text(stroke) for stroke in sketch) or NO_CALLS


def score(row: VariantRow) -> str:
    """A variant's score: one score as it is, several numbers as their mean, and other grades counted."""
    if is_averaged(row):
        return f"mean {figures.number(row.mean_score.value, 2)}"
    return row.scores[0][0] if row.scores and row.scores[0][1] == row.count else scores(row)


def is_averaged(row: VariantRow) -> bool:
    return len(row.scores) > 1 and row.count - row.mean_score.unknown == sum(count for _, count in row.scores)


def scores(row: VariantRow) -> str:
    parts = [f"{figures.number(count)} × {name}" for name, count in row.scores[:MOST_SCORES]]
    graded = sum(count for _, count in row.scores)
    if others := sum(count for _, count in row.scores[MOST_SCORES:]):
        parts.append(figures.counted(others, "other"))
    return ", ".join(parts + [f"{figures.number(row.count - graded)} without"] * (0 < graded < row.count))


def cost(middle: Middle) -> str:
    return figures.marked_money(middle.value, middle.is_estimate, middle.is_short)


def left_out(middle: Middle, count: int) -> str:
    """Says "of 5" where a median is of only five of a variant's runs. Empty where it is of all or none."""
    return f"of {figures.number(count - middle.unknown)}" if 0 < middle.unknown < count else ""


def side_name(side: Side, split: str) -> str:
    if len(side.values) > 1:
        return figures.counted(len(side.values), "earlier day" if split == DAY else "other")
    return side.values[0] if side.values else "None"


def _argument(difference: Difference) -> str:
    if difference.argument is None:
        return "other arguments"
    name, a, b = difference.argument
    if a and b:
        return f"{name} {b}, not {a}".lstrip()
    if a or b:
        return f"{name} {b}" if b else f"no {name}"
    return f"another {name}"
