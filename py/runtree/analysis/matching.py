"""Whether a run, or one of its events, meets the terms of a query."""

import re
from typing import NamedTuple

from runtree.analysis.query import Field, Term, values
from runtree.model import Event, Kind, Run, Status
from runtree.model.annotation import Annotation
from runtree.model.attributes import FENCE

# A shorter text must be the whole id, or most numbers would be found in some id.
SHORTEST_PART_OF_ID = 6
# A name with one of these labels belongs to the whole session.
SESSION_LABELS = frozenset({"session", "session name", "session note", "session title", "session id"})
# The fields of a run record that `names_of` reads. The store sketches them, so a change is one of its format.
NAMING_FIELDS = ("title", "session_title", "agent", "session", "id")


class Name(NamedTuple):
    """A text by which a run is known, or that the user wrote about it."""

    label: str
    text: str
    is_id: bool = False
    event: str | None = None  # that a note is on

    def has(self, word: str) -> bool:
        folded = self.text.casefold()
        return word == folded if self.is_id and len(word) < SHORTEST_PART_OF_ID else word in folded


def names_of(run: Run) -> list[Name]:
    written = run.annotations
    names = [
        Name("name", written.own.name),
        Name("note", written.own.note),
        Name("session name", written.session.name),
        Name("session note", written.session.note),
        Name("title", run.title),
        Name("session title", run.session_title),
        Name("agent", run.agent),
        Name("session id", run.session or "", is_id=True),
        Name("id", run.id or "", is_id=True),
        *(Name("note", note, event=event) for event, note in written.events.items()),
    ]
    return [name for name in names if name.text]


def is_marked_by(annotation: Annotation, term: Term) -> bool:
    """Whether an annotation has the star or the tag that the term names."""
    if term.field is Field.STARRED:
        return annotation.is_starred
    return term.field is Field.TAG and term.value.lstrip("#") in annotation.tags


def bears_on(annotation: Annotation, terms: tuple[Term, ...]) -> bool:
    """Whether an annotation meets any term, and so may make a hit of what it is about."""
    said = f"{annotation.name}\n{annotation.note}".casefold()
    wanted = (term for term in terms if not term.is_negated)
    return any(term.value in said if term.field is Field.TEXT else is_marked_by(annotation, term) for term in wanted)


class Matcher:
    """Judges one run by one reading of a query. What is true of the run holds for each of its events."""

    def __init__(self, terms: tuple[Term, ...], run: Run) -> None:
        self._terms, self._run = terms, run
        self._of_run = {term for term in terms if self._run_meets(term)}
        self._asks_for_calls = bool(values(terms, Field.TOOL, Field.FILE))

    @property
    def may_have_events(self) -> bool:
        """Whether any event of the run could match, so that its outline is worth reading."""
        if self._asks_for_calls and not (self._run.totals.tool_calls or self._run.inherited):
            return False
        if Term(Field.FAILED) in self._terms and not self._run.has_failures and self._run.pool is None:
            return False
        of_runs_alone = (term for term in self._terms if term.field in (Field.TAG, Field.STARRED))
        return all((term in self._of_run) != term.is_negated for term in of_runs_alone)

    def names(self) -> list[Name]:
        """The names by which the run itself is a hit: the first that fits, and each note on an event."""
        if values(self._terms, Field.TEXT):
            fitting = list(filter(self._admits_name, names_of(self._run)))
            return [name for name in fitting if name.event is not None or name is fitting[0]]
        run = self._run
        name = Name("run", run.annotations.own.name or run.title)
        if all(term.is_negated or is_marked_by(run.annotations.session, term) for term in self._terms):
            name = Name("session", run.annotations.session.name or run.session_title or run.title)
        return [name] if self._admits_name(name) else []

    def _admits_name(self, name: Name) -> bool:
        for term in self._terms:
            names = names_of(self._run) if term.is_negated else [name]
            is_met = any(each.has(term.value) for each in names) if term.field is Field.TEXT else term in self._of_run
            if is_met == term.is_negated:
                return False
        return True

    def admits_event(self, event: Event, folded: str) -> bool:
        """Whether an event is a hit, given its case-folded text.

        It must meet some term that its run does not, or all of the run's events would be hits.
        """
        content, *attributes = folded.split(FENCE)
        adds = False
        for term in self._terms:
            own = self._event_meets(term, event, content, attributes)
            # In a failed run, `tool:Bash is:failed` still means the calls that failed.
            is_shared = term in self._of_run and not (term.field is Field.FAILED and self._asks_for_calls)
            if (own or is_shared) == term.is_negated:
                return False
            adds = adds or (own and (term.field is Field.FAILED or not is_shared))
        return adds

    def _run_meets(self, term: Term) -> bool:
        match term.field:
            case Field.MODEL:
                return term.value in self._run.model.casefold()
            case Field.TAG | Field.STARRED:
                written = self._run.annotations
                return is_marked_by(written.own, term) or is_marked_by(written.session, term)
            case Field.FAILED:
                return self._run.status is Status.FAILED
            case Field.ATTRIBUTE:
                return any("=".join(pair).casefold() == term.value for pair in self._run.attributes)
        return False

    def _event_meets(self, term: Term, event: Event, content: str, attributes: list[str]) -> bool:
        match term.field:
            case Field.TEXT:
                return term.value in content
            case Field.TOOL:
                return event.is_tool_call and _has_whole(event.name.casefold(), term.value)
            case Field.FILE:
                return any(_slashed(term.value) in _slashed(path.casefold()) for path in event.paths)
            case Field.MODEL:
                return event.kind is Kind.MODEL and term.value in event.name.casefold()
            case Field.FAILED:
                return event.status is Status.FAILED or event.kind is Kind.ERROR
            case Field.ATTRIBUTE:
                return term.value in attributes or term.value in content
        return False


def _has_whole(name: str, part: str) -> bool:
    """Whether a name has this whole word: `read_file` has `read`, and `thread` has not."""
    return part in name and re.search(rf"(?<![^\W_]){re.escape(part)}(?![^\W_])", name) is not None


def _slashed(path: str) -> str:
    return path.replace("\\", "/")
