"""The rules that `runtree check` holds a run to, together with its subagents. What is not known never passes."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from runtree.analysis.compare.alignment import Comparison, Stage, compare
from runtree.analysis.compare.steps import Outcome, Step, lacks_arguments
from runtree.analysis.family import Family
from runtree.analysis.findings import loops
from runtree.analysis.findings.endings import ending
from runtree.analysis.findings.rule import Case, Fact, Figures
from runtree.analysis.sessions import summarise
from runtree.model import Event, Flag, Kind, Run, Status, Totals

HEADROOM = 1.25  # of a suggested limit, over what the run used
_ROUNDING = 1e-9  # of sums of dollars
_BOOKKEEPING = (Kind.NOTE, Kind.MARK)
_WORK = (Kind.MODEL, Kind.TOOL, Kind.SPAWN, Kind.SPAN, Kind.ERROR, Kind.COMPACTION)


@dataclass(frozen=True)
class Rules:
    max_cost: float | None = None
    max_tokens: int | None = None
    max_steps: int | None = None
    no_loops: bool = False
    no_failures: bool = False
    like: Sequence[Family] = ()  # good runs; taking the path of any one is enough
    ignore_arguments: bool = False  # in that path

    @property
    def names(self) -> list[str]:
        limits = {"max-cost": self.max_cost, "max-tokens": self.max_tokens, "max-steps": self.max_steps}
        others = {"no-loops": self.no_loops, "no-failures": self.no_failures, "like": self.like}
        return [name for name in limits if limits[name] is not None] + [name for name in others if others[name]]


class Breach(NamedTuple):
    rule: str
    run: Run  # the one checked, or the subagent in which it happened
    step: int | None
    text: str
    is_certain: bool = True  # or else the records do not tell whether the rule holds


def breaches(family: Family, rules: Rules, figures: Figures) -> list[Breach]:
    """Where a run breaks the rules, or cannot be shown to keep them.

    `family` is a run and its descendants, with all their outlines.
    """
    judge = _Judge(family, rules, figures)
    return [breach for name in rules.names for breach in judge.verdict(name)]


def is_idle(family: Family) -> bool:
    """Whether nothing was asked or done in a run, as in a turn that only ran a local command such as /clear."""
    events = [event for outline in family.outlines.values() for event in outline if not event.flags & Flag.INHERITED]
    is_quiet = not any(run.has_failures or run.totals.tokens for run in family.runs)
    return is_quiet and any(family.outlines.values()) and all(event.kind in _BOOKKEEPING for event in events)


def suggested(family: Family, figures: Figures) -> Rules:
    """All the rules that this run keeps, with room in each limit."""
    totals = summarise(family.runs).totals
    rules = Rules(
        max_cost=_roomy(totals.dollars or 0),
        max_tokens=math.ceil(_roomy(totals.tokens or 0)),
        max_steps=math.ceil(_roomy(totals.steps)),
        no_loops=True,
        no_failures=True,
        like=[family],
    )
    fields = {breach.rule.replace("-", "_") for breach in breaches(family, rules, figures)}
    return replace(rules, **{name: getattr(Rules(), name) for name in fields})


def _roomy(used: float) -> float:
    return float(f"{used * HEADROOM:.2g}")


class _Judge:
    def __init__(self, family: Family, rules: Rules, figures: Figures) -> None:
        self._family, self._rules, self._figures = family, rules, figures
        self._run, self._summary = family.runs[0], summarise(family.runs)
        self._cases = [Case(run, family) for run in family.runs if not run.is_copy]

    def verdict(self, rule: str) -> list[Breach]:
        """The breaches of one rule, or else one reason why it cannot be judged. Empty if it holds."""
        tests = {
            "max-cost": self._cost,
            "max-tokens": self._tokens,
            "max-steps": self._steps,
            "no-loops": self._loops,
            "no-failures": self._failures,
            "like": self._likeness,
        }
        found = [*tests[rule](rule), *self._gaps(rule)]
        return [breach for breach in found if breach.is_certain] or found[:1]

    def _doubt(self, rule: str, text: str) -> Breach:
        return Breach(rule, self._run, None, text, is_certain=False)

    def _gaps(self, rule: str) -> Iterator[Breach]:
        if missing := self._summary.totals.missing_subagents:
            yield self._doubt(rule, f"The files lack {self._figures.counted(missing, 'subagent')} that it launched")
        if self._run.awaits_top and not self._run.agent:
            yield self._doubt(rule, "Its trace lacks the span that it ran in, so the program may have been cut off")
        if self._run.is_copy:
            yield self._doubt(rule, "It is a copy, and its work is counted in the original")
        for case in self._cases:
            if _lacks_steps(case) and rule not in ("max-cost", "max-tokens"):
                yield Breach(rule, case.run, None, "None of its steps is recorded", is_certain=False)

    def _cost(self, rule: str) -> Iterator[Breach]:
        totals, counted = self._summary.totals, self._figures.counted
        yield from self._budget(rule, self._rules.max_cost, lambda each: each.dollars, _dollars, "cost")
        if totals.unpriced_calls:
            yield self._doubt(rule, f"The cost of {counted(totals.unpriced_calls, 'call')} is unknown")
        if totals.low_estimates:
            yield self._doubt(rule, f"The estimate is too low for {counted(totals.low_estimates, 'call')}")

    def _tokens(self, rule: str) -> Iterator[Breach]:
        figures = self._figures
        yield from self._budget(rule, self._rules.max_tokens, lambda each: each.tokens, figures.number, "token count")
        if unmetered := self._summary.totals.unmetered_calls:
            yield self._doubt(rule, f"The usage of {figures.counted(unmetered, 'call')} is not recorded")

    def _steps(self, rule: str) -> Iterator[Breach]:
        def steps(totals: Totals) -> int | None:
            """The number of steps, or None where a source records tool calls but not the model calls that asked for
            them.
            """
            return None if totals.tool_calls and not totals.steps else totals.steps

        yield from self._budget(rule, self._rules.max_steps, steps, self._figures.number, "number of steps")

    def _budget(
        self,
        rule: str,
        limit: float | None,
        measure: Callable[[Totals], float | None],
        write: Callable[[float], str],
        noun: str,
    ) -> Iterator[Breach]:
        used, limit = measure(self._summary.totals), limit or 0
        if used is not None and used > limit + _ROUNDING:
            text = f"Its {noun} is {write(used)}, over the limit of {write(limit)}"
            yield Breach(rule, *self._where_passed(limit, measure), text)
        elif used is None or any(_lacks_steps(case) and measure(case.run.totals) is None for case in self._cases):
            yield self._doubt(rule, f"Its {noun} is unknown" + (" in part" if used is not None else ""))

    def _where_passed(self, limit: float, measure: Callable[[Totals], float | None]) -> tuple[Run, int | None]:
        """The run and step at which a limit was passed. The step is None where the source states only a total."""
        steps: dict[tuple[str, int | None], list[Event]] = {}
        for case in self._cases:
            for event in case.events:
                steps.setdefault((case.run.key, event.step), []).append(event)
        by_key, so_far = self._family.by_key, 0.0
        for key, step in sorted(steps, key=lambda at: steps[at][0].started_at or by_key[at[0]].started_at or 0):
            so_far += measure(Totals.of(steps[key, step])) or 0
            if so_far > limit + _ROUNDING:
                return by_key[key], step
        return self._run, None

    def _loops(self, rule: str) -> Iterator[Breach]:
        for case in self._cases:
            # One loop can be seen in several ways, such as a cycle of two within a call that repeats.
            by_start = {
                each.rounds[0].id: each for each in sorted(loops.loops(case.events), key=lambda it: len(it.rounds))
            }
            for loop in by_start.values():
                first = loop.rounds[0]
                words = loops.RULE.word(Fact(case.run, first, times=len(loop.rounds), particulars=loop), self._figures)
                yield Breach(rule, case.run, first.step, f"{words.headline}: {_called(first)}")
            if lacks_arguments(case.events):
                for loop in loops.loops([replace(event, digest=1) for event in case.events]):
                    text = f"{loop.rounds[0].name} is called again and again, and its arguments are not recorded"
                    yield Breach(rule, case.run, loop.rounds[0].step, text, is_certain=False)

    def _failures(self, rule: str) -> Iterator[Breach]:
        for case in self._cases:
            failed = [event for event in case.events if event.status is Status.FAILED and _is_counted(event)]
            for event in failed:
                text = f"{event.name} failed" if event.is_tool_call else "An error"
                yield Breach(rule, case.run, event.step, ": ".join(filter(None, (text, event.error or event.preview))))
            end = ending(case)
            step = end.event.step if end and end.event else None
            if end and end.kind == "limit":
                yield Breach(rule, case.run, step, "A limit stopped the run")
            elif case.run.has_failures and not failed:
                cause = end.event.error if end and end.event else case.run.status_word
                yield Breach(rule, case.run, step, ": ".join(filter(None, ("The run failed", cause))))
            elif end and end.kind == "never-ended" and case.run is self._run:
                yield Breach(rule, case.run, step, "The run has no recorded end", is_certain=False)

    def _likeness(self, rule: str) -> Iterator[Breach]:
        by_arguments = not self._rules.ignore_arguments
        comparisons = (compare(self._family, good, by_arguments=by_arguments) for good in self._rules.like)
        closest = max(comparisons, key=_agreement)
        if closest.differences:
            row = closest.rows[at := closest.differences[0]]
            # A step that was left out is missed at the one that comes in its place.
            here = next(each.a for each in closest.rows[at:] if each.a and each.depth == row.depth)
            yield Breach(rule, here.run, here.number, _departure(row.a, row.b))
        for row in closest.rows:
            if row.stage is Stage.START and len(row.sides) == 1 and not closest.differences:
                text = "The good run has no such subagent" if row.a else "It lacks a subagent of the good run"
                is_certain = not any(summarise(side.runs).totals.missing_subagents for side in (closest.a, closest.b))
                yield Breach(rule, row.a.run if row.a else self._run, None, text, is_certain)
        if closest.without_arguments and not any(map(lacks_arguments, closest.b.outlines.values())):
            yield self._doubt(rule, "Its tools are those of the good run, but their arguments are not recorded")


def _lacks_steps(case: Case) -> bool:
    """Whether a run's steps went unrecorded. One that was stopped at once really has none."""
    return case.run.status is not Status.INTERRUPTED and not any(event.kind in _WORK for event in case.events)


def _is_counted(event: Event) -> bool:
    """Whether this event's failure counts, by the same rule as the tab's filter for failures."""
    return event.kind in (Kind.ERROR, Kind.MODEL) or (event.is_tool_call and not event.flags & Flag.UNCOUNTED)


def _agreement(comparison: Comparison) -> tuple[float, int]:
    return comparison.differences[0] if comparison.differences else math.inf, -comparison.lone_subagents


def _departure(taken: Step | None, good: Step | None) -> str:
    if not (taken and taken.calls):
        return f"It leaves out {_calls(good, taken)}, which the good run calls"
    if not (good and good.calls):
        return f"It calls {_calls(taken, good)}, which the good run does not call here"
    own, wanted = _calls(taken, good), _calls(good, taken)
    if own == wanted:
        return f"It calls {own} with other arguments than the good run"
    return f"It calls {own or 'less'}, where the good run calls {wanted or 'less'}"


def _calls(step: Step | None, other: Step | None) -> str:
    """Name the calls of a step that the other step does not make as often."""
    left, named = list(other.deeds if other else ()), []
    for deed, event in step.calls if step else ():
        if deed in left:
            left.remove(deed)
        else:
            named.append(_called(event) + ("" if deed.outcome is Outcome.OK else f" [{deed.outcome}]"))
    return " and ".join(named)


def _called(event: Event) -> str:
    return f"{event.name}({event.preview})"


def _dollars(amount: float) -> str:
    """Format dollars with all their digits, so that a sum just over its limit does not look equal to it."""
    return "$" + f"{amount:,.6f}".rstrip("0").rstrip(".")
