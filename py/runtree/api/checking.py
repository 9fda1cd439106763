"""Holding runs to rules."""

from collections.abc import Sequence
from typing import NamedTuple

from runtree.analysis import checks
from runtree.api.errors import RuntreeError
from runtree.api.files import Skipped
from runtree.api.runs import Run
from runtree.views.common import figures


class Breach(NamedTuple):
    rule: str  # such as "max-cost"
    run: str | None  # an id
    step: int | None
    text: str

    def __str__(self) -> str:
        place = filter(None, (self.run and f"run {self.run}", self.step and f"step {self.step}"))
        return ": ".join(filter(None, (self.rule, ", ".join(map(str, place)), self.text)))


class Verdict(NamedTuple):
    """The result of a check. It is true only if every rule is known to hold."""

    broken: list[Breach]
    unknown: list[Breach]  # where the records do not tell
    runs: int  # the top-level runs that were checked

    def __bool__(self) -> bool:
        return not (self.broken or self.unknown)


def verdict_on(runs: Sequence[Run], rules: checks.Rules, skipped: Sequence[Skipped]) -> Verdict:
    if not rules.names:
        raise RuntreeError("name a rule to check")
    if not all(limit is None or limit >= 0 for limit in (rules.max_cost, rules.max_tokens, rules.max_steps)):
        raise RuntreeError("a limit must be a number, 0 or more")
    found: list[checks.Breach] = []
    of_idle: list[checks.Breach] = []
    checked = 0
    for run in runs:
        family = run.family()
        is_idle = run.record.is_copy or checks.is_idle(family)
        # Beside runs that did work, one that did none costs nothing. It has still left out every step of a good one.
        for breach in checks.breaches(family, rules, figures):
            (of_idle if is_idle and not breach.is_certain else found).append(breach)
        checked += not is_idle
    told = [(each.is_certain, _told(each)) for each in (found if checked else found + of_idle)]
    unknown = [breach for is_certain, breach in told if not is_certain]
    unknown += (Breach("input", None, None, str(each)) for each in skipped if not each.expected)
    if not runs:
        unknown.append(Breach("input", None, None, "No run matches"))
    return Verdict([breach for is_certain, breach in told if is_certain], unknown, len(runs))


def _told(breach: checks.Breach) -> Breach:
    return Breach(breach.rule, breach.run.id, breach.step, breach.text)
