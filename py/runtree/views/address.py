"""The part of the tab's state that lives in its address, and links that change it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import UTC, date, datetime
from functools import lru_cache
from operator import attrgetter
from typing import Self
from urllib.parse import parse_qsl, quote

from runtree.analysis.family import Place
from runtree.analysis.filters import FACETS, Filter, further_facets
from runtree.analysis.lineage import Forest, Group
from runtree.analysis.query import parse
from runtree.model import Lineage, Run
from runtree.views.common import figures

FIRST_HITS = 50
# The views that select an event and open it in the inspector. From any other, a link to an event leads to the first.
VIEWS_OF_EVENTS = ("timeline", "trajectory", "history")


@dataclass(frozen=True)
class Address:
    """The values in the tab's address.

    The field names are the names there, and are stable. An empty field is left out.
    """

    run: str = ""  # an id
    key: str = ""  # tells which run, where the id is repeated or absent
    session: str = ""
    view: str = ""
    event: str = ""
    inside: str = ""  # the key of the run that holds the event, if that is not the selected run
    context: str = ""  # the event whose context History shows
    context_in: str = ""  # as `inside`, for that event
    compare: str = ""  # the other run's id
    compare_key: str = ""
    scope: str = ""  # of a view that can show the run, its session or the filter
    q: str = ""
    hits: str = ""  # how many are asked for, where that is more than at first
    top: str = ""  # how far the results are scrolled, in pixels
    find: str = ""  # the text that Find steps through
    source: str = ""
    project: str = ""
    model: str = ""
    status: str = ""
    failures: str = ""
    since: str = ""  # ISO dates in the user's zone, both included
    until: str = ""
    file: str = ""  # the path that Changes opens and goes to
    more: tuple[tuple[str, str], ...] = ()  # the chosen value of each further facet
    # Of the overview.
    period: str = ""  # "7", "30" or "all"
    by: str = ""
    measure: str = ""
    failed_with: str = ""  # the failure whose calls are listed
    edits_of: str = ""  # the file whose changes are listed
    # Of Variants.
    variants: str = ""  # the key or the id of a run whose task is grouped, or "all" for the filter
    loose: str = ""
    split: str = ""
    marked: str = ""  # that run's variant is pointed out
    variant: str = ""  # the path whose runs are listed

    @classmethod
    def parse(cls, query: str, fragment: str) -> Self:
        # An id may hold a lone surrogate. Bytes that spell no text at all name nothing, and are not found.
        try:
            given = dict(parse_qsl(fragment.removeprefix("#"), errors="surrogatepass"))
        except UnicodeDecodeError:
            given = dict(parse_qsl(fragment.removeprefix("#")))
        if run_id := dict(parse_qsl(query.removeprefix("?"))).get("runId"):
            given.setdefault("run", run_id)
        return cls().but(**{name: given[name] for name in (*_NAMES, *further_facets()) if name in given})

    def __str__(self) -> str:
        values = [*zip(_NAMES, _named_values(self), strict=True), *self.more]
        return "#" + "&".join([f"{name}={_quoted(value)}" for name, value in values if value])

    def but(self, **changes: str) -> Self:
        """A copy with these fields or facets changed."""
        chosen = [(name, changes.pop(name, self.value_of(name))) for name in further_facets()]
        if unknown := changes.keys() - vars(self).keys():
            raise TypeError(f"An address has no {', '.join(sorted(unknown))}")
        # A page has hundreds of links, and `dataclasses.replace` would set each of their fields one by one.
        changed = object.__new__(type(self))
        vars(changed).update(vars(self), more=tuple(each for each in chosen if each[1]), **changes)
        return changed

    def value_of(self, name: str) -> str:
        return getattr(self, name) if name in _NAMES else dict(self.more).get(name, "")

    def unselected(self) -> Self:
        """This address with nothing selected. The view, the search and the filters stay."""
        return self.but(**dict.fromkeys(_OF_SELECTION, ""))

    def unfiltered(self) -> Self:
        return self.but(q="", hits="", top="", failures="", since="", until="", **dict.fromkeys(FACETS, ""))

    def to_variants(self, name: str) -> Self:
        return self.unselected().but(variants=name, q="", hits="")

    @property
    def is_selecting(self) -> bool:
        return bool(self.run or self.key or self.session)

    @property
    def shows_results(self) -> bool:
        return bool(self.q.strip()) and not self.is_selecting

    @property
    def shows_variants(self) -> bool:
        return bool(self.variants) and not (self.is_selecting or self.shows_results)

    @property
    def view_of_events(self) -> str:
        """The view in which to show an event: the current one if it can, and otherwise the default."""
        return self.view if self.view in VIEWS_OF_EVENTS else ""

    @property
    def hit_limit(self) -> int:
        return max(int(self.hits[:7]), FIRST_HITS) if self.hits.isdecimal() else FIRST_HITS

    @property
    def sought(self) -> list[str]:
        """The case-folded texts to highlight in the selected event, best first."""
        return [self.find.casefold()] if self.find else parse(self.q).marked

    @property
    def filter(self) -> Filter:
        since, before = _midnight(self.since), _midnight(self.until, days_on=1)
        return Filter(self.source, self.project, self.model, self.status, bool(self.failures), since, before, self.more)


_NAMES = [field.name for field in fields(Address) if field.name != "more"]
_named_values = attrgetter(*_NAMES)
_OF_SELECTION = (
    *("run", "key", "session", "compare", "compare_key", "scope", "top", "find", "variants", "marked", "variant"),
    *("event", "inside", "context", "context_in", "failed_with", "edits_of", "file"),
)


@lru_cache(1000)
def _quoted(value: str) -> str:
    return quote(value, safe="", errors="surrogatepass")


def _midnight(iso_date: str, days_on: int = 0) -> float | None:
    try:
        day = date.fromisoformat(iso_date)
    except ValueError:
        return None
    as_if_utc = datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp() * 1000 + days_on * figures.DAY_MS
    return as_if_utc - figures.LOCALE.utc_offset_ms(as_if_utc)


@dataclass(frozen=True)
class Hrefs:
    """Makes the addresses that lead on from the current one. In a template each prints as a link's `href`."""

    address: Address
    forest: Forest
    selected: str = ""  # the selected run's key
    shown: Mapping[str, object] | None = None  # by key, the runs whose events the detail pane can select

    def names(self, key: str) -> tuple[str, str]:
        """The id and the key by which an address names a run; one of them is enough where the id is unique."""
        node = self.forest.nodes.get(key)
        if node is None or node.id is None:
            return "", key
        return node.id, key if node.state is Lineage.DUPLICATE_ID else ""

    def run(self, run: Run | str, **more: str) -> Address:
        """Selects a run, given as a record or a key."""
        run_id, key = self.names(run if isinstance(run, str) else run.key)
        return self.address.unselected().but(run=run_id, key=key, **more)

    def session(self, group: Group) -> Address:
        """Selects a session. A run with no session is its own group, so that run is selected."""
        if group.session is None:
            return self.run(group.keys[0], view="statistics")
        return self.address.unselected().but(session=group.session)

    def event(self, key: str, event_id: str | None, **more: str) -> Address:
        """Selects an event without leaving the selected run, if that shows it, or else in its own run."""
        if event_id is None:
            return self.run(key, **more)
        if key == self.selected or key in (self.shown or ()):
            return self.address.but(event=event_id, inside="" if key == self.selected else key, **more)
        return self.run(key, event=event_id, **more)

    def context(self, key: str, event_id: str) -> Address:
        """Shows in History what a model call could see, or what a compaction replaced."""
        address = self.event(key, event_id, view="history", scope="", compare="", compare_key="")
        return address.but(context=event_id, context_in=address.inside)

    def step(self, place: Place) -> Address:
        """Selects a place, but keeps a session selected, so that the next step can reach its other runs."""
        if self.address.session:
            view = "timeline" if self.address.view == "timeline" else "history"
            return self.address.but(view=view, scope="", inside=place.run, event=place.event or "")
        return self.place(place)

    def place(self, place: Place) -> Address:
        """Selects a place, in a view that shows events."""
        view = self.address.view_of_events
        if self.address.session:
            return self.run(place.run, event=place.event or "", view=view)
        return self.event(place.run, place.event, view=view, scope="", compare="", compare_key="")
