"""What must be remembered of a session's earlier turns: where each began, for rewinds, and the session's title."""

from typing import Any, NamedTuple

from runtree.formats.claude_code.draft import Draft, event_id
from runtree.formats.claude_code.records import Record, Voice, parent_of, text_of, voice_of
from runtree.formats.outline import digest
from runtree.formats.source import Line
from runtree.formats.values import as_text

_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle"}


class Turn(NamedTuple):
    id: str
    parent: str = ""  # the record that its prompt follows
    branch_point: str | None = None
    fingerprint: int = 0  # of its prompt's time and text
    follows: str | None = None  # the run that holds that record
    after: str | None = None  # and the event
    inferred: bool = False


class Thread:
    def __init__(self, state: dict[str, Any]) -> None:
        self.turns = [Turn(*fields) for fields in state.get("turns", ())]
        self.titles: dict[str, str] = dict(state.get("titles", {}))
        # Old titles, by the record that each describes. Most describe another file.
        self.summaries: dict[str, str] = dict(state.get("summaries", {}))
        self._by_parent: dict[str, list[Turn]] = {}

    def reopen(self) -> Turn | None:
        """The turn at which reading stopped last time."""
        last = self.turns.pop() if self.turns else None
        for turn in self.turns:
            self._by_parent.setdefault(turn.parent, []).append(turn)
        return last

    def state(self, open_turn: Turn | None) -> dict[str, Any]:
        if open_turn is None:
            return {}
        turns = [list(turn) for turn in (*self.turns, open_turn)]
        return {"turns": turns, "titles": dict(self.titles), "summaries": dict(self.summaries)}

    def repeats(self, prompt: Record, open_turn: Turn | None) -> bool:
        """Whether a prompt was merely written again. One that the user sent again has a later time."""
        parent = parent_of(prompt)
        return any(
            turn.id == prompt.get("uuid") or (turn.parent == parent and turn.fingerprint == _fingerprint(prompt))
            for turn in (*self._by_parent.get(parent, ()), open_turn)
            if turn
        )

    def first_turn(self, line: Line) -> Turn:
        return _turn(line, parent_of(line.record))

    def next_turn(self, line: Line, last: Turn | None, draft: Draft) -> Turn:
        if last:
            self.turns.append(last)
            self._by_parent.setdefault(last.parent, []).append(last)
        parent = parent_of(line.record)
        # A rewind may be followed by a local command, or a hook, before the next prompt.
        if (detour := draft.chain.detour_from(parent)) in self._by_parent:
            parent = detour
        turn = _turn(line, parent)
        if not parent:
            return turn
        if siblings := self._by_parent.get(parent):
            return turn._replace(follows=siblings[0].follows, after=siblings[0].after, inferred=siblings[0].inferred)
        after, inferred = draft.chain.before(parent)
        return turn._replace(follows=last.id if last else draft.opening_id, after=after, inferred=inferred)

    def title_after(self, draft: Draft) -> str:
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


def _turn(line: Line, parent: str) -> Turn:
    record = line.record
    # Only prompts can be alternatives to each other.
    point = (parent or f"start:{as_text(record.get('sessionId'))}") if voice_of(record) is Voice.PROMPT else None
    return Turn(event_id(line), parent, point, _fingerprint(record))


def _fingerprint(prompt: Record) -> int:
    return digest([as_text(prompt.get("timestamp")) or as_text(prompt.get("uuid")), text_of(prompt)])
