"""The table of a session's turns."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from markupsafe import Markup

from runtree.analysis.changes.calls import EditOrCommand
from runtree.analysis.outline.commands import Verdict
from runtree.analysis.outline.turns import SessionTurn, Work
from runtree.views.address import Address, Hrefs
from runtree.views.changes.wording import signed
from runtree.views.common.blocks import gist
from runtree.views.common.figures import counted
from runtree.views.rendering import render

MOST_COMMITS = 2

_TONES = {Verdict.PASS: "good", Verdict.FAIL: "bad", Verdict.UNKNOWN: ""}
_TESTS = {Verdict.PASS: "tests pass", Verdict.FAIL: "tests fail", Verdict.UNKNOWN: "tests ran"}


class Chip(NamedTuple):
    text: str
    tone: str = ""
    href: Address | None = None
    title: str = ""
    follows: bool = False  # from the chip before it


def table(
    turns: Sequence[SessionTurn], works: Mapping[str, Work | str], breaks: Collection[str], hrefs: Hrefs, *, more: int
) -> Markup:
    """Draws the turns.

    `works` has, by run key, what was read of each, or why it could not be. `breaks` has the keys of the runs with a
    cache break.
    """
    rows = []
    for turn in turns:
        read = works.get(turn.run.key)
        work = read if isinstance(read, Work) else None
        chips = [*_tests(work, hrefs), *_commits(work, hrefs)] if work else []
        if isinstance(read, str):
            chips.append(Chip("could not be read", "bad", hrefs.run(turn.run), read))
        rows.append((turn, turn.totals, work, chips + _incidents(turn, breaks, hrefs)))
    is_reading = any(turn.run.key not in works for turn in turns)
    return render(
        "outline/table.html", rows=rows, more=more, is_reading=is_reading, hrefs=hrefs, signed=signed, gist=gist
    )


def _link(call: EditOrCommand, hrefs: Hrefs) -> Address:
    return hrefs.run(call.run, event=call.event.id, view="")


def _tests(work: Work, hrefs: Hrefs) -> list[Chip]:
    if work.tests is None:
        return []
    last, failure, is_fixed = work.tests
    title = last.command + (": the result is not in its output" if last.verdict is Verdict.UNKNOWN else "")
    chip = Chip(_TESTS[last.verdict], _TONES[last.verdict], _link(last.call, hrefs), title)
    if failure is None:
        return [chip]
    passing = chip._replace(text="pass" if is_fixed else "others pass", follows=True)
    return [Chip("tests fail", "bad", _link(failure.call, hrefs), failure.command), passing]


def _commits(work: Work, hrefs: Hrefs) -> list[Chip]:
    if len(work.commits) > MOST_COMMITS:
        listing = "\n".join(f"{commit.hash[:7]} {commit.subject}" for commit in work.commits)
        return [Chip(counted(len(work.commits), "commit"), "", _link(work.commits[-1].call, hrefs), listing)]
    return [Chip(f"commit {each.hash[:7]}".strip(), "", _link(each.call, hrefs), each.subject) for each in work.commits]


def _incidents(turn: SessionTurn, breaks: Collection[str], hrefs: Hrefs) -> list[Chip]:
    run, chips = turn.run, []
    if compactions := run.totals.compactions:
        chips.append(
            Chip("compacted" + f" {compactions} times" * (compactions > 1), "", hrefs.run(run, view="history"))
        )
    if any(each.key in breaks for each in turn.runs):
        chips.append(Chip("cache break", "warn", hrefs.run(run, view="statistics")))
    if run.rewound:
        chips.append(Chip("rewound", title="It is on an abandoned branch"))
    if run.is_copy:
        chips.append(Chip("inherited", title="Its work is counted in the session that it was copied from"))
    return chips
