"""Sessions and runs, as a tree."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from runtree import model
from runtree.analysis.changes.files import Changes
from runtree.analysis.compare.alignment import Comparison, compare
from runtree.analysis.family import Family
from runtree.analysis.findings import findings, session_findings
from runtree.analysis.sessions import Summary, session_title, summarise
from runtree.api.blocking_store import BlockingStore
from runtree.api.events import Event
from runtree.api.results import Finding, Row, Totals, moment, seconds
from runtree.store.changes import changes_of
from runtree.store.setups import setup_of

_COLUMNS = ("lineage", "depth", "title", "status", "source", "project", "agent", "model", "score", "path")


class Run:
    """One turn of an agent, or the work of one subagent."""

    def __init__(self, store: BlockingStore, record: model.Run, by_key: "Mapping[str, Run]") -> None:
        self._store, self._by_key, self._node = store, by_key, store.everything.forest.nodes[record.key]
        self.record = record  # as the store holds it
        self.id, self.title, self.status = record.id, record.title, record.status.value
        self.session_id, self.lineage, self.depth = record.session, self._node.state.value, self._node.depth
        self.source, self.project, self.path = record.source, record.project, record.path
        self.agent, self.model, self.score = record.agent, record.model, record.score
        self.started_at, self.seconds = moment(record.started_at), seconds(record.duration)

    def __repr__(self) -> str:
        return f"<Run {self.id!r}, {self.status}: {self.title!r}>"

    @property
    def parent(self) -> "Run | None":
        """The run that it sits under. If it names one and sits under none, `lineage` says why."""
        parent = self._store.everything.parent(self.record)
        return self._by_key[parent.key] if parent else None

    @property
    def children(self) -> "list[Run]":
        return [self._by_key[key] for key in self._node.children]

    @property
    def descendants(self) -> "list[Run]":
        return [self._by_key[run.key] for run in self._store.with_descendants(self.record)[1:]]

    @cached_property
    def events(self) -> list[Event]:
        """The run's own events, in order. Those of subagents are in `children`."""
        return [Event(self._store, self.record, event) for event in self.outline()]

    @property
    def tool_calls(self) -> list[Event]:
        return [event for event in self.events if event.is_tool_call]

    @property
    def task(self) -> str | None:
        """The whole prompt that began it."""
        return self._text_of(self.record.task_event)

    @property
    def answer(self) -> str | None:
        return self._text_of(self.record.answer_event)

    @property
    def totals(self) -> Totals:
        """The totals of its own work, without its subagents', so that those of runs add up."""
        return totals_of(self._store, [self.record])

    @property
    def totals_with_subagents(self) -> Totals:
        return totals_of(self._store, self._store.with_descendants(self.record))

    @cached_property
    def findings(self) -> list[Finding]:
        """What went wrong in it and its subagents, most telling first."""
        family = self.family()
        family.behind = self._store.behind(self.record)
        return [Finding.of(each, self.record) for each in findings(family)]

    def changes(self) -> Changes:
        """The files that it and its subagents changed."""
        return self._store.wait(changes_of(self._store.database, self.family()))

    def compare(self, other: "Run", *, ignore_arguments: bool = False) -> Comparison:
        """Aligns this run with another step by step, subagents included. The other may be of another library."""
        a, b = self.family(), other.family()
        return compare(a, b, (self._setup(a), other._setup(b)), by_arguments=not ignore_arguments)

    def outline(self) -> list[model.Event]:
        """Its events, as `runtree.analysis` takes them."""
        return self._store.outline(self.record)

    def family(self) -> Family:
        """The run and its descendants with their outlines, as `runtree.analysis` takes them."""
        return self._store.family(self._store.with_descendants(self.record))

    def row(self) -> Row:
        """The run as a flat dictionary, for a dataframe, with the totals of its own work."""
        place = {"session": self.session_id, "id": self.id, "parent": self.record.parent_id}
        about = {name: getattr(self, name) for name in (*_COLUMNS, "started_at", "seconds")}
        return place | about | {name: value for name, value in self.totals._asdict().items() if name != "runs"}

    def _setup(self, family: Family) -> model.Setup:
        store, run = self._store, self.record
        session = store.session_of(run) if run.follows else []
        return store.wait(setup_of(store.bodies, run, family.outlines[run.key], session))

    def _text_of(self, event_id: str | None) -> str | None:
        return next((event.text for event in self.events if event.id == event_id), None)


class Session:
    """A conversation with its subagents. A run that names no session is in one of its own, whose id is None."""

    def __init__(self, store: BlockingStore, runs: Sequence[Run]) -> None:
        self._store, self._records = store, [run.record for run in runs]
        self.id, self.runs = runs[0].session_id, list(runs)

    def __repr__(self) -> str:
        return f"<Session {self.id!r}: {self.title!r}>"

    @property
    def title(self) -> str:
        return session_title(self._records)

    @property
    def roots(self) -> list[Run]:
        return topmost(self.runs)

    @property
    def totals(self) -> Totals:
        return Totals.of(self.summary())

    def summary(self) -> Summary:
        return summary_of(self._store, self._records)

    @cached_property
    def findings(self) -> list[Finding]:
        return [Finding.of(each, None) for each in session_findings(self._store.family(self._records))]

    def changes(self) -> Changes:
        return self._store.wait(changes_of(self._store.database, self._store.family(self._records)))


def totals_of(store: BlockingStore, runs: Sequence[model.Run]) -> Totals:
    return Totals.of(summary_of(store, runs))


def summary_of(store: BlockingStore, runs: Sequence[model.Run]) -> Summary:
    """Sums up these runs. A subagent that a filter left out does not count as missing."""
    return summarise(runs, store.naming_as_parent(runs))


def topmost(runs: Sequence[Run]) -> list[Run]:
    """The runs that have no ancestor among these."""
    chosen = set(runs)

    def has_ancestor(run: Run) -> bool:
        above = run.parent
        while above and above not in chosen:
            above = above.parent
        return above is not None

    return [run for run in runs if not has_ancestor(run)]
