"""Choosing runs by what their records say."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from runtree.analysis.projects import is_same_repository, repository_of
from runtree.analysis.waiting import shown_status
from runtree.model import Run, Status

# To add a filter, add one row here: its name, and a run's value. The index, the tab's menu, the address, the commands'
# flag and the keyword of `Library.where` follow, and stored runs are indexed again.
# Values go into an index key, whose length browsers limit.
FACETS: dict[str, Callable[[Run], str]] = {
    "source": lambda run: run.source,
    "project": lambda run: run.project[:300],
    "model": lambda run: run.model[:200],
    "status": lambda run: run.status,
    "score": lambda run: run.score[:200],
    "repository": repository_of,  # chosen through `project`, which takes a repository or one working directory
}
# These have fields of their own, which programs and stores rely on. Any other goes by name into `more`.
_FIELDS = ("source", "project", "model", "status")
FIRST_FACETS = " ".join(_FIELDS)

Named = Sequence[tuple[str, str]]


def facet_names() -> str:
    return " ".join(FACETS)


def offered_facets() -> list[str]:
    """The facets that a user can choose by name: in the tab's bar, as a command's flag, and in `Library.where`."""
    return [name for name in FACETS if name != "repository"]


def further_facets() -> list[str]:
    return [name for name in FACETS if name not in _FIELDS]


class Facets(NamedTuple):
    source: str
    project: str
    model: str
    status: str
    has_failures: bool
    more: Named = ()

    @classmethod
    def of(cls, run: Run) -> Self:
        source, project, model, status = (FACETS[name](run) for name in _FIELDS)
        more = tuple((name, FACETS[name](run)) for name in further_facets())
        return cls(source, project, model, status, run.has_failures, more)

    def by_name(self) -> dict[str, str]:
        """The value of each facet, by its name. A run that was indexed before a facet was added lacks it."""
        return {name: getattr(self, name) for name in _FIELDS} | dict(self.more)


@dataclass(frozen=True)
class Filter:
    """Which runs to show. An empty field lets every run through."""

    source: str = ""
    project: str = ""
    model: str = ""
    status: str = ""
    failures: bool = False
    since: float | None = None
    before: float | None = None
    more: tuple[tuple[str, str], ...] = ()
    # The keys of the runs whose trace is still arriving, in order. Each counts as running, or has a running parent.
    under_way: tuple[str, ...] = field(default=(), compare=False)

    def __bool__(self) -> bool:
        return self != Filter()

    def admits_facets(self, facets: Facets) -> bool:
        """Whether runs with these facets may pass the filter. A facet that is not indexed yet hides none."""
        has, chosen = facets.by_name(), [*((name, getattr(self, name)) for name in _FIELDS), *self.more]
        if self.project and is_same_repository(self.project, has.get("repository", self.project)):
            has["project"] = self.project
        is_chosen = all(value in ("", has.get(name, value)) for name, value in chosen)
        return is_chosen and (facets.has_failures or not self.failures)

    def status_of(self, run: Run) -> Status:
        """The status by which this filter judges a run."""
        is_under_way = run.key in self.under_way
        return Status.RUNNING if is_under_way and self.status == Status.RUNNING else shown_status(run, is_under_way)

    def admits(self, run: Run) -> bool:
        time, facets = run.started_at, Facets.of(run)._replace(status=self.status_of(run))
        return (
            self.admits_facets(facets)
            and (self.since is None or (time is not None and time >= self.since))
            and (self.before is None or (time is not None and time < self.before))
        )


def mentions(run: Run, folded_text: str) -> bool:
    """Whether what a row shows of a run, or one of its ids, has the text."""
    shown = (run.title, run.session_title, run.agent, run.model, run.project, run.id or "", run.session or "")
    return folded_text in "\n".join(shown).casefold()
