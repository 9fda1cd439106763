"""Choosing runs by what their records say."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from runtree.model import Run


class Facets(NamedTuple):
    source: str
    project: str
    model: str
    status: str
    has_failures: bool

    @classmethod
    def of(cls, run: Run) -> Self:
        # Facets go into an index key, whose length browsers limit.
        return cls(run.source, run.project[:300], run.model[:200], run.status, run.has_failures)


@dataclass(frozen=True)
class Filter:
    """An empty field lets every run through."""

    source: str = ""
    project: str = ""
    model: str = ""
    status: str = ""
    failures: bool = False
    since: float | None = None
    before: float | None = None

    def __bool__(self) -> bool:
        return self != Filter()

    def admits_facets(self, facets: Facets) -> bool:
        return (
            self.source in ("", facets.source)
            and self.project in ("", facets.project)
            and self.model in ("", facets.model)
            and self.status in ("", facets.status)
            and (facets.has_failures or not self.failures)
        )

    def admits(self, run: Run) -> bool:
        time = run.started_at
        return (
            self.admits_facets(Facets.of(run))
            and (self.since is None or (time is not None and time >= self.since))
            and (self.before is None or (time is not None and time < self.before))
        )


def mentions(run: Run, folded_text: str) -> bool:
    """Whether what a row shows of a run, or one of its ids, has the text."""
    shown = (run.title, run.session_title, run.agent, run.model, run.project, run.id or "", run.session or "")
    return folded_text in "\n".join(shown).casefold()
