"""What must be remembered of a session's earlier turns: where each began, for rewinds, and the session's title."""

import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from runtree.formats.claude_code.draft import TranscriptRun, event_id
from runtree.formats.claude_code.records import Record, Voice, parent_of, text_of, voice_of
from runtree.formats.outline import digest
from runtree.formats.source import Line, StaleCheckpointError
from runtree.formats.values import as_text
from runtree.model import Flag

_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle"}
# A checkpoint keeps so many turns whole, and only hashes of the others, so that it stays small.
REMEMBERED_TURNS = 50


class TurnStart(NamedTuple):
    id: str
    parent: str = ""  # the record that its prompt follows
    branch_point: str | None = None
    fingerprint: int = 0  # of its prompt's time and text
    follows: str | None = None  # the run that holds that record
    after: str | None = None  # and the event
    inferred: bool = False
    detours: Sequence[str] = ()  # the rewound runs that hold what was written between that record and the prompt


class TurnHistory:
    def __init__(self, state: dict[str, Any]) -> None:
        self.turns: list[TurnStart] = []  # the last is the open one
        self.titles: dict[str, str] = dict(state.get("titles", {}))
        # Old titles, by the record that each describes. Most describe another file.
        self.summaries: dict[str, str] = dict(state.get("summaries", {}))
        self._first_after: dict[str, TurnStart] = {}
        self._prompts: set[str | tuple[str, int]] = set()
        self._forgotten: str = state.get("forgotten", "")
        for fields in state.get("turns", ()):
            self._add(TurnStart(*fields))

    def state(self) -> dict[str, Any]:
        older, recent = self.turns[:-REMEMBERED_TURNS], self.turns[-REMEMBERED_TURNS:]
        return {
            "turns": [list(turn) for turn in recent],
            "forgotten": self._forgotten + "".join(_hashed(turn.id) + _hashed(f">{turn.parent}") for turn in older),
            "titles": dict(self.titles),
            "summaries": dict(self.summaries),
        }

    def repeats(self, prompt: Record) -> bool:
        """Whether a prompt was merely written again. One that the user sent again has a later time."""
        self._need(as_text(prompt.get("uuid")), f">{parent_of(prompt)}")
        return not self._prompts.isdisjoint((as_text(prompt.get("uuid")), (parent_of(prompt), _fingerprint(prompt))))

    def begin(self, line: Line, last: TranscriptRun) -> None:
        """Open a turn, after the run that was being written."""
        parent = parent_of(line.record)
        turn = _turn(line, parent)
        # A rewind may be followed by a local command, or a hook, before the next prompt.
        start, _ = last.chain.detour_to(last.chain.owners.get(parent))
        if sibling := self._turn_after(start):
            turn = _beside(sibling, turn)._replace(detours=[*sibling.detours, last.opening_id])
        elif sibling := self._turn_after(parent):
            turn = _beside(sibling, turn)
        elif parent and last.opening:
            after, inferred = last.chain.before(parent)
            turn = turn._replace(follows=last.opening_id, after=after, inferred=inferred)
        self._add(turn)

    def flag_detour(self, draft: TranscriptRun) -> None:
        """Flag the notes that end a turn, if they were written after it was taken back.

        They cannot move to the next turn, because they are stored before it begins.
        """
        start, notes = draft.chain.detour_to(draft.chain.last)
        if sibling := self._turn_after(start):
            for note in notes:
                note.flags |= Flag.AFTER_REWIND
            if start not in draft.chain.owners:
                notes[0].history_parent = sibling.after
                notes[0].flags &= ~Flag.HISTORY_PARENT_INFERRED

    def _turn_after(self, uuid: str) -> TurnStart | None:
        """The first turn whose prompt follows this record."""
        if not uuid:
            return None
        self._need(f">{uuid}")
        return self._first_after.get(uuid)

    def _need(self, *names: str) -> None:
        """Raise StaleCheckpointError if the checkpoint has forgotten one of these.

        A name is a turn's id, or ">" and the record that a turn follows.
        """
        if self._forgotten and any(_hashed(name) in self._forgotten for name in names):
            raise StaleCheckpointError

    def _add(self, turn: TurnStart) -> None:
        self.turns.append(turn)
        self._first_after.setdefault(turn.parent, turn)
        self._prompts.update((turn.id, (turn.parent, turn.fingerprint)))

    def title_after(self, draft: TranscriptRun) -> str:
        """The session's title once this run's records are read. The user's own outranks the model's."""
        for record in draft.bookkeeping:
            kind = record["type"]
            if kind in _TITLES:
                self.titles[kind] = as_text(record.get(_TITLES[kind]))
            elif kind == "summary":
                self.summaries[as_text(record.get("leafUuid"))] = as_text(record.get("summary"))
        for leaf in [leaf for leaf in self.summaries if leaf in draft.chain.owners]:
            self.titles["summary"] = self.summaries.pop(leaf)
        return next(filter(None, map(self.titles.get, (*_TITLES, "summary"))), "")


def _turn(line: Line, parent: str) -> TurnStart:
    record = line.record
    # Only prompts can be alternatives to each other.
    placed = voice_of(record) is Voice.PROMPT and "parentUuid" in record
    point = (parent or f"start:{as_text(record.get('sessionId'))}") if placed else None
    return TurnStart(event_id(line), parent, point, _fingerprint(record))


def _beside(sibling: TurnStart, turn: TurnStart) -> TurnStart:
    """A turn, placed as an alternative to an earlier one."""
    point = turn.branch_point and (sibling.branch_point or sibling.parent)
    return sibling._replace(id=turn.id, parent=turn.parent, branch_point=point, fingerprint=turn.fingerprint)


def _hashed(name: str) -> str:
    return f"{zlib.crc32(name.encode(errors='surrogatepass')):08x}"


def _fingerprint(prompt: Record) -> int:
    return digest([as_text(prompt.get("timestamp")) or as_text(prompt.get("uuid")), text_of(prompt)])
