"""Looking annotations up, and putting two of them together so that no word is lost."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from runtree.model import Run
from runtree.model.annotation import BLANK, NO_ANNOTATIONS, About, Annotation, Annotations, StoredAnnotation


class Notebook:
    """All of the user's annotations, indexed by what they are about."""

    def __init__(self, entries: Iterable[StoredAnnotation] = ()) -> None:
        self.entries = list(entries)
        self._sessions: dict[str | None, Annotation] = {}
        self._runs: dict[tuple[str, str], Annotation] = {}
        self._events: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        for anchor, annotation, _ in self.entries:
            if anchor.about is About.SESSION:
                self._sessions[anchor.session] = annotation
            elif anchor.about is About.RUN:
                self._runs[anchor.source, anchor.identity] = annotation
            else:
                self._events[anchor.source, anchor.identity][anchor.event] = annotation.note

    @property
    def tags(self) -> list[str]:
        return sorted({tag for entry in self.entries for tag in entry.annotation.tags})

    def of_session(self, session: str | None) -> Annotation:
        return BLANK if session is None else self._sessions.get(session, BLANK)

    def of_run(self, run: Run) -> Annotations:
        name = run.source, run.identity
        return Annotations(self._runs.get(name, BLANK), self.of_session(run.session), self._events.get(name, {}))

    def onto(self, runs: Iterable[Run]) -> list[Run]:
        """The runs, each with its `annotations` filled in."""
        if not self.entries:
            return list(runs)
        found = ((run, self.of_run(run)) for run in runs)
        return [run if its == NO_ANNOTATIONS else replace(run, annotations=its) for run, its in found]


def tags_in(text: str) -> tuple[str, ...]:
    """Parse typed tags, which are separated by spaces or commas and may begin with #."""
    return tuple(sorted({tag for word in re.split(r'[\s,"]+', text.casefold()) if (tag := word.lstrip("#"))}))


def merged(kept: Annotation, other: Annotation) -> Annotation:
    """Combine two annotations, losing nothing. Of two names, the second becomes a line of the note."""
    note = _joined(kept.note, other.note)
    if kept.name and other.name and other.name != kept.name:
        note = _joined(note, f"Also named: {other.name}")
    tags = tuple(sorted({*kept.tags, *other.tags}))
    return Annotation(kept.is_starred or other.is_starred, kept.name or other.name, tags, note)


def revised(stored: Annotation, before: Annotation, after: Annotation) -> Annotation:
    """Apply the change from `before` to `after` to `stored`, which another tab may have changed meanwhile."""
    theirs = Annotation(
        name=stored.name if stored.name != before.name else "", note=stored.note if stored.note != before.note else ""
    )
    ours = Annotation(
        stored.is_starred if after.is_starred == before.is_starred else after.is_starred,
        stored.name if after.name == before.name else after.name,
        tuple(set(stored.tags) - set(before.tags).difference(after.tags) | set(after.tags).difference(before.tags)),
        stored.note if after.note == before.note else after.note,
    )
    return merged(ours, theirs)


def _joined(kept: str, other: str) -> str:
    """Append the paragraphs of `other` that `kept` lacks, so that merging the same note again adds nothing."""
    held = kept.split("\n\n")
    fresh = [paragraph for paragraph in other.split("\n\n") if paragraph not in held]
    return "\n\n".join(filter(None, [kept, *fresh])) if kept else other
