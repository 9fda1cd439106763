"""Searching the whole store. It scans the folded text that import wrote, and decodes only what it finds."""

import asyncio
import json
from collections.abc import AsyncIterator, Collection, Iterator, Sequence

from runtree.analysis.excerpt import Excerpt, excerpt, excerpt_of_any
from runtree.analysis.filters import Filter
from runtree.analysis.lineage import group_of
from runtree.analysis.matching import SESSION_LABELS, Matcher, Name, bears_on
from runtree.analysis.query import Field, Query, Term, marked, values
from runtree.formats.outline import searchable
from runtree.model import Block, Event, Hit, Run
from runtree.model.attributes import FENCE
from runtree.store import codec, layout
from runtree.store.annotations.reading import AnnotatedRuns
from runtree.store.bodies import MOST_CHUNKS, Bodies, in_groups
from runtree.store.database import END, Database, Range, StoreError, Table
from runtree.store.runs import PAGE
from runtree.store.scanning import Shortlist, chunks_of_runs, shortlist, texts_having
from runtree.store.sketches import PackCache

Terms = tuple[Term, ...]

_FENCE = layout.fold(FENCE)
NAMED_AT_ONCE = 100


async def find_hits(
    database: Database, query: Query, wanted: Filter, limit: int, cache: PackCache | None = None
) -> AsyncIterator[list[Hit]]:
    """Up to `limit` hits: notes, titles and ids, then events with the very text, then those that meet the terms.

    Each kind comes newest first. A hit with no event is the run itself.
    """
    if not query.text:
        return
    finding = _Finding(database, wanted, limit)
    await asyncio.gather(finding.narrow(query.readings, cache), finding.read_annotations())
    for each in (finding.names(query.readings), *map(finding.events, query.readings)):
        async for hits in each:
            yield hits
            if finding.room <= 0:
                return


async def search(database: Database, text: str, wanted: Filter, limit: int) -> AsyncIterator[list[Hit]]:
    """Up to `limit` events that have this very text, newest first."""
    finding, terms = _Finding(database, wanted, limit), (Term(Field.TEXT, text.casefold()),)
    await finding.narrow([terms])
    async for hits in finding.events(terms):
        yield hits
        if finding.room <= 0:
            return


async def find_events(
    database: Database, text: str, within: str | Collection[str] = ""
) -> AsyncIterator[dict[str, list[int]]]:
    """By run key, the positions of the events that have the text: newest runs first, a stretch of the store at a time.

    `within` is the key of the one run to search, or those of several.
    """
    needle = layout.fold(text)
    if within == "":
        likely = await shortlist(database, (), [needle])
        among = likely.chunks[needle] if likely else None
    else:
        among = await chunks_of_runs(database, needle, {within} if isinstance(within, str) else set(within))
    async for found in texts_having(database, [needle], among):
        yield {key: list(kept) for key, texts in found.items() if (kept := _having_all(texts, [needle]))}


class _Finding:
    """One search. Its passes yield at every stretch, found or not, so that it can be cancelled."""

    def __init__(self, database: Database, wanted: Filter, limit: int) -> None:
        self.room = limit
        self._database, self._wanted = database, wanted
        self._bodies, self._stored = Bodies(database), AnnotatedRuns(database)
        self._seen: set[tuple[str, str | None]] = set()
        self._sessions: set[str] = set()  # that are hits themselves
        self._likely: Shortlist | None = None

    async def narrow(self, readings: Sequence[Terms], cache: PackCache | None = None) -> None:
        """Has the sketches rule out what they can, for all the passes at once."""
        needles = {needle for terms in readings for needle in _needles(terms)}
        self._likely = await shortlist(self._database, set(_name_words(readings)), needles, cache)

    async def read_annotations(self) -> None:
        await self._stored.reload()

    async def names(self, readings: Sequence[Terms]) -> AsyncIterator[list[Hit]]:
        readings = [terms for terms in readings if not values(terms, Field.TOOL, Field.FILE)]
        async for runs in self._named_runs(readings):
            named = [found for run in runs if self._admits(run) for found in self._named(run, readings)]
            yield self._taken(await asyncio.gather(*(self._name_hit(*each) for each in named[: self.room])))

    async def events(self, terms: Terms) -> AsyncIterator[list[Hit]]:
        async for candidates in self._candidates(terms):
            matchers = {run.key: Matcher(terms, run) for run, _ in candidates if self._admits(run)}
            texts = {run.key: each for run, each in candidates}
            runs = [run for run, _ in candidates if run.key in matchers and matchers[run.key].may_have_events]
            for group in in_groups(runs):
                found = (self._event_hits(terms, matchers[run.key], run, texts[run.key]) for run in group)
                yield self._taken([hit for hits in await asyncio.gather(*found) for hit in hits])

    def _admits(self, run: Run) -> bool:
        return not run.damage and (not self._wanted or self._wanted.admits(run))

    def _taken(self, hits: list[Hit]) -> list[Hit]:
        hits = [hit for hit in hits if (hit.run, hit.event) not in self._seen][: self.room]
        self._seen.update((hit.run, hit.event) for hit in hits)
        self.room -= len(hits)
        return hits

    async def _named_runs(self, readings: Sequence[Terms]) -> AsyncIterator[list[Run]]:
        """The runs that may be hits themselves, annotated ones first."""
        written = await self._stored.having(lambda annotation: any(bears_on(annotation, each) for each in readings))
        yield written
        done = {run.key for run in written}
        if self._likely:
            run_keys = [key for key in self._likely.runs if key not in done]
            for start in range(0, len(run_keys), NAMED_AT_ONCE):
                yield await self._stored.get(run_keys[start : start + NAMED_AT_ONCE])
            return
        words, after = _name_words(readings), ""
        while rows := await self._database.rows(Table.RUNS, Range(after, END, PAGE)):
            runs = (
                codec.decode_run(key, record) for key, record in rows if key not in done and _may_have(record, words)
            )
            yield self._stored.notebook.onto(runs)
            if len(rows) < PAGE:
                return
            after = rows[-1][0]

    def _named(self, run: Run, readings: Sequence[Terms]) -> Iterator[tuple[Run, Name, Terms]]:
        """The names by which a run is a hit. What belongs to a whole session is found once."""
        for terms in readings:
            names = Matcher(terms, run).names()
            for name in names:
                if name.label not in SESSION_LABELS:
                    yield run, name, terms
                elif group_of(run) not in self._sessions:
                    self._sessions.add(group_of(run))
                    yield run, name, terms
            if names:
                return

    async def _name_hit(self, run: Run, name: Name, terms: Terms) -> Hit:
        """The hit for a name.

        A title that is the beginning of its prompt gives the prompt's hit, so that there are not two.
        """
        words = values(terms, Field.TEXT)
        if name.label == "title" and run.task_event:
            outline = (await self._bodies.sound_outlines([run]))[run.key]
            events = [] if isinstance(outline, StoreError) else outline
            task = next((event for event in events if event.id == run.task_event), None)
            if task and all(word in task.preview.casefold() for word in words):
                return Hit(run.key, task.id, task.kind, *excerpt_of_any(task.preview, words))
        return Hit(run.key, name.event, name.label, *excerpt_of_any(name.text, words))

    async def _candidates(self, terms: Terms) -> AsyncIterator[list[tuple[Run, dict[int, bytes] | None]]]:
        """Runs, each with the texts of those events that may match. None where any may."""
        stored = self._stored
        words = [layout.fold(word) for word in values(terms, Field.TEXT)]
        if not words and values(terms, Field.TOOL, Field.FILE, Field.FAILED, Field.MODEL):
            async for page in stored.pages(self._wanted):
                yield [(run, None) for run in page]
        elif needles := _needles(terms):
            likely = self._likely
            among = sorted({key for needle in needles for key in likely.chunks[needle]}) if likely else None
            async for found in texts_having(self._database, needles, among):
                kept = {key: _having_all(texts, words) for key, texts in found.items()}
                yield [(run, kept[run.key]) for run in await stored.get(key for key in kept if kept[key])]

    async def _event_hits(self, terms: Terms, matcher: Matcher, run: Run, texts: dict[int, bytes] | None) -> list[Hit]:
        try:
            outline = await self._bodies.outline(run)
            if texts is None:
                texts = dict.fromkeys(range(len(outline)), b"") | await self._texts_if_needed(terms, run)
            events = [
                outline[at]
                for at in reversed(texts)
                if at < len(outline) and matcher.admits_event(outline[at], texts[at].decode(errors="surrogatepass"))
            ]
            events = [event for event in events if (run.key, event.id) not in self._seen][: self.room]
            contents = await self._bodies.contents(run, events)
        except (StoreError, UnicodeDecodeError) as error:
            return [Hit(run.key, None, "Unreadable", *Excerpt(str(error), "", ""))]
        return [_event_hit(terms, run, *each) for each in zip(events, contents, strict=True)]

    async def _texts_if_needed(self, terms: Terms, run: Run) -> dict[int, bytes]:
        if not any(term.field in (Field.TEXT, Field.ATTRIBUTE) for term in terms):
            return {}
        chunk_keys = await self._database.keys(Table.TEXTS, Range.under(run.key, MOST_CHUNKS))
        stretches = texts_having(self._database, [b""], chunk_keys)
        return {at: text async for found in stretches for at, text in found.get(run.key, {}).items()}


def _name_words(readings: Sequence[Terms]) -> list[str]:
    """Words of which a run's names must have one for it to be a hit, unless the user has written about it."""
    unmarked = (terms for terms in readings if not values(terms, Field.TOOL, Field.FILE, Field.TAG, Field.STARRED))
    return [max(values(terms, Field.TEXT), key=len, default="") for terms in unmarked]


def _needles(terms: Terms) -> list[bytes]:
    """Texts of which an event must have one to meet the terms, if they ask for any."""
    words = list(map(layout.fold, values(terms, Field.TEXT)))
    return [max(words, key=len)] if words else list(map(layout.fold, values(terms, Field.ATTRIBUTE)))


def _may_have(record: bytes, words: Sequence[str]) -> bool:
    """Whether a run's record is worth decoding, which is slow. Only an escape can spell a word in other bytes."""
    try:
        fields = json.loads(record).values() if b"\\" in record else [record.decode()]
    except codec.DAMAGE:
        return False
    folded = "\n".join(each for each in fields if type(each) is str).casefold()
    return any(word in folded for word in words)


def _having_all(texts: dict[int, bytes], words: Sequence[bytes]) -> dict[int, bytes]:
    return {at: text for at, text in texts.items() if all(word in text.partition(_FENCE)[0] for word in words)}


def _event_hit(terms: Terms, run: Run, event: Event, blocks: list[Block]) -> Hit:
    shown = excerpt_of_any(searchable(blocks), marked(terms))
    if not shown.match and (attributes := values(terms, Field.ATTRIBUTE)):
        shown = Excerpt("", attributes[0], f" {event.preview}")
    elif not shown.match:
        said = dict.fromkeys(filter(None, (event.preview, event.error)))
        shown = excerpt(" · ".join(said) or event.name, "")
    return Hit(run.key, event.id, event.name if event.is_tool_call else event.kind, *shown)
