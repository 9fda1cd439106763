"""The settled beginning of a pooled run, in brief: enough to make the true ending from that of the abridged run."""

import math
import zlib
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from runtree.analysis.findings.loops import WINDOW, has_loop
from runtree.model import Event, Recording, Totals
from runtree.model.totals import sum_known
from runtree.store.layout import RunOffset


class Stub(NamedTuple):
    """A summary of a run's settled beginning.

    The default stands for no beginning at all: the abridged run is the whole run.
    """

    events: int = 0
    records: int = 0
    shown_events: int = 0  # how many of those events the abridged run has
    shown_records: Sequence[int] = ()  # the true positions of those records that it has
    last_step: int = 0
    totals: Totals = Totals()
    # Numbers whose exact sums are the dollars. A rounded sum would end in other digits than that of a clean import.
    costs: Sequence[float] = ()
    estimates: Sequence[float] = ()
    prices_date: str = ""
    spawns: Sequence[str] = ()
    records_digest: int = 0
    looped: bool = False
    last_calls: Sequence[Event] = ()  # with which later calls may make a loop

    @property
    def end(self) -> RunOffset:
        return RunOffset(self.events, self.records)

    def position(self, abridged: int) -> int:
        """Where the record at this position of the abridged run truly is."""
        shown = self.shown_records
        return shown[abridged] if abridged < len(shown) else abridged - len(shown) + self.records

    def beginning(self, abridged: Recording) -> tuple[list[Event], list[str], list[bytes]]:
        events = self.shown_events
        return abridged.events[:events], abridged.texts[:events], abridged.records[: len(self.shown_records)]

    def ending(self, abridged: Recording) -> Recording:
        """The record of the whole run, with only the events, texts and records that follow this stub."""
        if not self.records:
            return abridged
        shown, events = abridged.events[: self.shown_events], abridged.events[self.shown_events :]
        steps = self.last_step - _last_step(shown)
        events = [
            replace(event, step=event.step and event.step + steps, records=tuple(map(self.position, event.records)))
            for event in events
        ]
        records = abridged.records[len(self.shown_records) :]
        whole = self._extended(abridged, events, records)
        run = replace(
            abridged.run,
            event_count=whole.events,
            records_digest=whole.records_digest,
            totals=whole.totals,
            prices_date=whole.prices_date,
            spawns=whole.spawns,
            looped=whole.looped,
        )
        return Recording(run, events, records, abridged.texts[self.shown_events :])

    def advanced(self, abridged: Recording, settled: RunOffset, hidden: Container[bytes]) -> Self:
        """The stub for when more of the abridged run has settled, and more of its records are hidden."""
        ending = self.ending(abridged)
        settled = RunOffset(max(settled.event, self.shown_events), max(settled.record, len(self.shown_records)))
        events = ending.events[: settled.event - self.shown_events]
        records = ending.records[: settled.record - len(self.shown_records)]
        return self._extended(abridged, events, records)._replace(
            shown_events=len(shown_among(abridged, settled.event, hidden)),
            shown_records=[self.position(at) for at in range(settled.record) if abridged.records[at] not in hidden],
        )

    def _extended(self, abridged: Recording, events: list[Event], records: list[bytes]) -> Self:
        usages = [event.usage for event in events if event.usage]
        costs = _exact_terms([*self.costs, *(usage.cost for usage in usages)])
        estimates = _exact_terms([*self.estimates, *(usage.estimate for usage in usages)])
        totals = Totals.sum([self.totals, Totals.of(events)])._replace(
            steps=self.totals.steps + len({event.step for event in events if event.step} - {self.last_step}),
            cost=sum_known(costs),
            estimate=sum_known(estimates),
        )
        ids = {event.id for event in events}
        calls = [*self.last_calls, *(event for event in events if event.is_tool_call)]
        return self._replace(
            events=self.events + len(events),
            records=self.records + len(records),
            last_step=max(self.last_step, _last_step(events)),
            totals=totals,
            costs=costs,
            estimates=estimates,
            prices_date=(self.prices_date or abridged.run.prices_date) if estimates else "",
            spawns=(*self.spawns, *(spawn for spawn in abridged.run.spawns if spawn in ids)),
            records_digest=(self.records_digest + sum(map(zlib.crc32, records))) % 2**32,
            looped=self.looped or has_loop(calls, within_window=True),
            last_calls=calls[-WINDOW:],
        )


def shown_among(recording: Recording, events: int, hidden: Container[bytes]) -> list[Event]:
    """The first so many events of a run, without those whose records are hidden."""
    return [event for event in recording.events[:events] if recording.records[event.records[0]] not in hidden]


def _last_step(events: Iterable[Event]) -> int:
    return max((event.step or 0 for event in events), default=0)


def _exact_terms(values: Iterable[float | None]) -> list[float]:
    """Numbers that add up exactly to the known values: their rounded sum, then what that rounding lost, and so on."""
    rest = [value for value in values if value is not None]
    terms: list[float] = []
    while (term := sum_known(rest)) is not None and (term or not terms):
        terms.append(term)
        rest = [*rest, -term] if math.isfinite(term) else []
    return terms
