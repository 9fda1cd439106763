"""The tab's filters, from the words that a person would type."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path

from runtree.analysis import projects
from runtree.analysis.filters import Filter
from runtree.api.errors import RuntreeError
from runtree.formats import FORMATS
from runtree.model import Run, Status

When = date | str | None


@dataclass(frozen=True)
class Among(Filter):
    """A filter that admits the runs with these keys."""

    keys: frozenset[str] = frozenset()

    def admits(self, run: Run) -> bool:
        return run.key in self.keys


def source_named(word: str) -> str:
    names = {known.label.casefold(): name for name, known in FORMATS.items()}
    return _one_of("source", names.get(word.casefold(), word), list(FORMATS))


def status_named(word: str) -> str:
    return _one_of("status", word.casefold(), list(Status))


def project_named(word: str, runs: Sequence[Run]) -> str:
    """The project that a word names: its folder, whole or from here, or the name that the tab shows for it."""
    if not word:
        return ""
    known = set(projects.merged(map(projects.repository_of, runs)).values())
    for folder in (word.rstrip("/"), str(Path(word).absolute())):
        if folder in known or any(run.project == folder for run in runs):
            return folder
    named = sorted(each for each in known if each.endswith(f"/{word}"))
    if len(named) > 1:
        raise RuntreeError(f"several projects are called {word}: {', '.join(named)}")
    return named[0] if named else word


def instant(when: When, *, is_end: bool = False) -> float | None:
    """A date or a time in milliseconds since 1970. A day is local, and with `is_end` its end is returned."""
    if not when:
        return None
    if isinstance(when, str):
        when = _parsed(when)
    try:
        if isinstance(when, datetime):
            return when.timestamp() * 1000 + is_end
        return datetime.combine(when + timedelta(days=is_end), time()).timestamp() * 1000
    except (OverflowError, ValueError) as error:
        raise RuntreeError(f"{when}: the date is out of range") from error


def _parsed(words: str) -> date:
    if (days_ago := {"today": 0, "yesterday": 1}.get(words)) is not None:
        return date.today() - timedelta(days=days_ago)
    try:
        return (datetime if len(words) > len("2026-03-01") else date).fromisoformat(words)
    except ValueError:
        raise RuntreeError(f"{words}: not a date such as 2026-03-01, 2026-03-01T09:00 or today") from None


def _one_of(noun: str, word: str, choices: Sequence[str]) -> str:
    if word and word not in choices:
        raise RuntreeError(f"{word}: no such {noun}; choose from {', '.join(choices)}")
    return word
