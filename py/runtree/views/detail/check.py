"""A run as a `runtree check` command that it passes."""

import posixpath
import shlex
from dataclasses import replace
from decimal import Decimal

from runtree.analysis.checks import suggested
from runtree.analysis.family import Family
from runtree.formats import FORMATS
from runtree.model import Flag, Lineage, Run, Totals
from runtree.views.common import figures


def obstacle(family: Family, *, is_whole: bool) -> str:
    """Why no command can be made for the family's first run. Empty if one can."""
    run = family.runs[0]
    if not run.id or family.forest.nodes[run.key].state is Lineage.DUPLICATE_ID:
        return "This run has no id of its own, so a command cannot name it."
    if run.is_copy:
        return "This run is a copy. Open the original to check it."
    if family.unread or not is_whole:
        return "This run is too large to work out a check here."
    if not _name(family).isprintable():
        return "This run's id or path holds control codes, which are not safe to paste in a terminal."
    if not suggested(_on_its_own(family), figures).names:
        return "Too little of this run is recorded for any rule to hold."
    return ""


def check_command(family: Family) -> str:
    """The command, quoted for a POSIX shell.

    Its path is as it was imported, so it is run from the folder that was chosen from.
    """
    rules, name = suggested(_on_its_own(family), figures), _name(family)
    words = ["runtree", "check"]
    for rule in rules.names:
        value = name if rule == "like" else getattr(rules, rule.replace("-", "_"))
        words += [f"--{rule}"] if value is True else [f"--{rule}", _spelled(value)]
    return shlex.join([*words, name])


def _spelled(value: str | float) -> str:
    return value if isinstance(value, str) else f"{Decimal(str(value)).normalize():f}"


def _name(family: Family) -> str:
    """The run as PATH#ID. The path is its file, or else the folder that has the files of all its subagents."""
    top, *others = map(_source_of, family.runs)
    for path in others:
        while top and path != top and not path.startswith((f"{top}/", f"{posixpath.splitext(top)[0]}/")):
            top = top.rpartition("/")[0]
    # Neither an option nor a home folder.
    return f"{'./' * top.startswith(('-', '~'))}{top or '.'}#{family.runs[0].id}"


def _source_of(run: Run) -> str:
    if run.pool is not None:  # its spans may have come in several files
        return run.path.rpartition("/")[0] or run.path
    return FORMATS[run.source].location.whole_of(run.path) if run.source in FORMATS else run.path


def _on_its_own(family: Family) -> Family:
    """The family as it reads without the session that it was forked from: what it inherited counts as its own."""
    outlines = {
        key: [replace(event, flags=event.flags & ~Flag.INHERITED) for event in outline]
        if family.by_key[key].inherited
        else outline
        for key, outline in family.outlines.items()
    }
    return Family(list(map(_with_inherited, family.runs)), family.forest, outlines)


def _with_inherited(run: Run) -> Run:
    return replace(run, totals=Totals.sum([run.totals, run.inherited])) if run.inherited else run
