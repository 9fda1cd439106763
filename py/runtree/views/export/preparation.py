"""From stored runs to what a writer may see, and an account of what was kept back."""

import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from runtree.analysis.masking.runs import Sighting, masked, texts_of, without_content
from runtree.analysis.masking.secrets import Secrets
from runtree.formats.otlp.attributes import is_own_call, is_timed_call
from runtree.model import FullRun
from runtree.views.common.figures import counted
from runtree.views.common.names import event_name, run_title
from runtree.views.export.targets import Options, Target

MOST_PLACES = 3

# Told the stage, how many runs are through it, and how many there are. A job is cancelled while it awaits this.
Progress = Callable[[str, int, int], Awaitable[None]]

_TITLE_LENGTH = 32
_NAME_LENGTH = 60


class Masked(NamedTuple):
    """An account of the masked credentials of one kind. It holds none of them."""

    kind: str
    secrets: int
    times: int
    places: list[str]  # the first few
    more_places: int

    @property
    def where(self) -> str:
        return "; ".join([*self.places, *([f"and {self.more_places:,} more"] if self.more_places else [])])

    def __str__(self) -> str:
        return f"{self.kind}, {counted(self.secrets, 'value')}, {counted(self.times, 'time')}: {self.where}"


async def _unwatched(stage: str, done: int, total: int) -> None:
    """Ignores progress, for a caller that shows none."""


async def prepare(
    runs: Sequence[FullRun], options: Options, progress: Progress = _unwatched
) -> tuple[list[FullRun], list[Masked]]:
    runs = list(runs if options.content else map(without_content, runs))
    if not options.mask:
        return runs, []
    secrets = Secrets()
    for done, full in enumerate(runs):
        await progress("Looking for credentials", done, len(runs))
        secrets.learn(texts_of(full))
    by_kind: dict[str, list[Sighting]] = defaultdict(list)
    for done, full in enumerate(runs):
        await progress("Masking", done, len(runs))
        runs[done], sightings = masked(full, secrets)
        for sighting in sightings:
            by_kind[sighting.secret.kind].append(sighting)
    return runs, [_account(kind, sightings) for kind, sightings in by_kind.items()]


def notices(runs: Sequence[FullRun], options: Options) -> list[str]:
    """Sentences on what the user asked for and will not get."""
    if not options.call_spans:
        return []
    calls = [event for full in runs for event in full.events if is_own_call(event)]
    spans = sum(map(is_timed_call, calls))
    if not calls:
        return ["No call was written as a span: these runs made none of their own."]
    if spans == len(calls):
        return []
    written = f"Only {spans:,} of {len(calls):,} calls are spans" if spans else "No call could be written as a span"
    return [f"{written}: a span needs a recorded start and end, and a call without them is a span event."]


def file_name(name: str | None, target: Target, options: Options) -> str:
    """The name for an export's file. It keeps of `name` only what is safe on every system."""
    stem = re.sub(r"[^A-Za-z0-9_]+", "-", name or "").strip("-")[:_NAME_LENGTH] or "runs"
    return f"runtree-{stem}{'-steps' if options.steps else ''}{target.suffix}"


def _account(kind: str, sightings: list[Sighting]) -> Masked:
    # A title or a preview repeats content, which says better where the secret came from.
    telling = sorted(sightings, key=lambda each: each.event is None or each.part == "preview")
    places = list(dict.fromkeys(map(_place, telling)))
    secrets = len({sighting.secret for sighting in sightings})
    return Masked(kind, secrets, len(sightings), places[:MOST_PLACES], max(len(places) - MOST_PLACES, 0))


def _place(sighting: Sighting) -> str:
    """Says where a credential was seen, as in: “Deploy the shop”, step 2, Bash result"""
    title, event, part = run_title(sighting.run), sighting.event, sighting.part.replace("_", " ")
    words = [f"“{title if len(title) <= _TITLE_LENGTH else title[: _TITLE_LENGTH - 1].rstrip() + '…'}”"]
    if event and event.step is not None:
        words.append(f"step {event.step}")
    return ", ".join([*words, f"{event_name(event)} {part}" if event and event.is_tool_call else part])
