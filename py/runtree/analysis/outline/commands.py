"""Commits and test results, read from commands and what they printed."""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from runtree.analysis.changes.calls import EditOrCommand
from runtree.analysis.changes.shell import Simple, simple_commands
from runtree.model import Event, Status

_TEST = re.compile(
    r"(?:pytest|py\.test|tox|jest|vitest|mocha|rspec|phpunit|ctest|gotestsum|cargo nextest|node --test"
    r"|python[\d.]* -m (?:pytest|unittest)|python[\d.]* (?:manage|build)\.py test|test(?::\S+)?(?= $)"
    r"|(?:go|cargo|mix|dotnet|swift|deno|bun|npm|pnpm|yarn|make|just|rake|rails|mvnw?|gradlew?|bazel|playwright|flutter)"
    r" (?:-\S+ |run )*test(?::\S+)?) "
)
_COMMIT = re.compile(r"git (?:-[cC] \S+ |--\S+ )*commit ")
_COMMITTED = re.compile(r"^\[[^\]\n]+ ([0-9a-f]{7,40})\] (.*)", re.MULTILINE)
_FAILING = re.compile(
    r"\b[1-9]\d* (?:failed|failing|failures?)\b|^(?:--- )?FAIL(?:ED)?\b|test result: FAILED|[1-9]\d* errors? in \d"
    r"|\b(?:Failures|Failed): +[1-9]|^\W*fail [1-9]",
    re.MULTILINE,
)
_PASSING = re.compile(
    r"\b[1-9]\d* (?:passed|passing)\b|\b0 failures\b|^ok +\t|^(?:OK|PASS)\b|\bFailures: 0|^\W*fail 0", re.MULTILINE
)
_COLOUR = re.compile(r"(?:\x1b|\\u001b)\[[\d;]*m")
# Some agents wrap a command's output in JSON.
_WRAPPING = re.compile(r'\\n|"output": ?"')


class Commit(NamedTuple):
    call: EditOrCommand
    hash: str = ""  # empty where git was told to be quiet
    subject: str = ""


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNKNOWN = "unknown"


class Trial(NamedTuple):
    """One run of a test command."""

    call: EditOrCommand
    command: str
    verdict: Verdict


class Tests(NamedTuple):
    last: Trial  # that has a verdict, if any has
    failure: Trial | None = None  # an earlier one, where the last passed
    is_fixed: bool = False  # every command that failed passed when it was last run


def is_telling(event: Event) -> bool:
    """Whether a command's output is worth reading. A commit may be in the part of a long command that was cut."""
    command = event.command
    is_candidate = any(word in command for word in ("test", "commit", "tox", "jest", "mocha", "spec", "unit"))
    return command.endswith("…") or (is_candidate and bool(_matching(_TEST, event) or _matching(_COMMIT, event)))


def commits(calls: Iterable[EditOrCommand]) -> Iterator[Commit]:
    for call in calls:
        event = call.event
        asked = _matching(_COMMIT, event) if "commit" in event.command else []
        if asked or event.command.endswith("…"):
            printed = [Commit(call, *found) for found in _COMMITTED.findall(_plain(call.output))]
            is_quiet = any({"-q", "-qm", "-qam", "--quiet"} & {*simple.words} for simple in asked)
            yield from printed or [Commit(call)] * (is_quiet and event.status is Status.DONE)


def tests_in(calls: Iterable[EditOrCommand]) -> Tests | None:
    trials = [trial for call in calls if is_telling(call.event) and (trial := _trial(call))]
    judged = [trial for trial in trials if trial.verdict is not Verdict.UNKNOWN]
    if not judged:
        return Tests(trials[-1]) if trials else None
    failures = [trial for trial in judged if trial.verdict is Verdict.FAIL]
    if not failures or judged[-1].verdict is Verdict.FAIL:
        return Tests(judged[-1])
    still_failing = [each for each in {t.command: t for t in judged}.values() if each.verdict is Verdict.FAIL]
    return Tests(judged[-1], (still_failing or failures)[0], not still_failing)


def _trial(call: EditOrCommand) -> Trial | None:
    found = _matching(_TEST, call.event)
    return Trial(call, " ; ".join(simple.text for simple in found), _verdict(call, found[-1])) if found else None


def _verdict(call: EditOrCommand, test: Simple) -> Verdict:
    """Whether a test command passed.

    The exit code is the last command's, so after `| tail` only the runner's own summary tells.
    """
    code, output = call.event.exit_code, _plain(call.output)
    if code is not None and not test.then:
        return Verdict.FAIL if code else Verdict.PASS
    if _FAILING.search(output):
        return Verdict.FAIL
    return Verdict.PASS if _PASSING.search(output) else Verdict.UNKNOWN


def _matching(pattern: re.Pattern[str], event: Event) -> list[Simple]:
    return [simple for simple in simple_commands(event.command) if pattern.match(simple.text + " ")]


def _plain(output: str) -> str:
    return _WRAPPING.sub("\n", _COLOUR.sub("", output)).replace("\\t", "\t")
