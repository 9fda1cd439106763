"""Cuts a file into turns.

A line's place depends on earlier lines alone, so it never moves to another run when the file grows. That is why
whatever lies between two turns stays with the first.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from runtree.formats.codex import kinds
from runtree.formats.codex.messages import injection_name, user_text
from runtree.formats.codex.thread import Copies, RolloutThread
from runtree.formats.rollout import Entry, unwrap
from runtree.formats.source import Line
from runtree.formats.values import as_id

_DECISIVE = (
    kinds.WORK
    | kinds.PROMPT_ECHOES
    | {kinds.START, kinds.COMPLETE, kinds.ABORTED, kinds.USER_MESSAGE, kinds.TOKEN_COUNT, "token_usage_record"}
    | {"event/error"}
)


@dataclass(slots=True)
class TurnLines:
    lines: list[Line] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    opener: int | None = None  # the position of the line that made it a run; earlier ones are the file's preamble
    end: int | None = None  # the position of the event that ended it
    id: str | None = None
    declared: bool = False  # by a `task_started`
    copied: bool = False
    followed: bool = False  # by another turn
    worked: bool = False
    prompt_echoed: bool = False
    prompt_seen: bool = False

    @property
    def holds_only_a_prompt(self) -> bool:
        return (self.prompt_seen or self.prompt_echoed) and not (self.declared or self.worked) and self.end is None


def split(lines: Iterable[Line], thread: RolloutThread, copies: Copies) -> Iterator[TurnLines]:
    turn = TurnLines()
    for line in lines:
        entry = unwrap(line.record)
        if turn.copied and not copies.include(line):
            turn.followed = True
            yield turn
            turn = TurnLines()
        if entry.kind in _DECISIVE:
            if _opens_turn(entry, turn, thread):
                if turn.opener is not None:
                    turn.followed = True
                    yield turn
                    turn = TurnLines()
                turn.opener = len(turn.lines)
                turn.copied = copies.include(line)
            if turn.opener is not None:
                _note(entry, turn)
        turn.lines.append(line)
        turn.entries.append(entry)
    if turn.opener is not None:
        yield turn


def _opens_turn(entry: Entry, turn: TurnLines, thread: RolloutThread) -> bool:
    kind, payload = entry
    if kind == kinds.START:
        is_repeat = turn.id is not None and turn.id == as_id(payload.get("turn_id"))
        return not (is_repeat or turn.holds_only_a_prompt)
    if turn.declared and turn.end is None:
        return False
    between = turn.opener is None or turn.end is not None
    if kind == kinds.USER_MESSAGE:
        awaits_twin = thread.enveloped and turn.holds_only_a_prompt and turn.prompt_echoed != turn.prompt_seen
        return not (awaits_twin or injection_name(user_text(entry)))
    if kind in kinds.PROMPT_ECHOES:
        return between or turn.worked or turn.prompt_echoed
    if kind in kinds.WORK:
        return between
    # A count or an error that comes after a turn's end is still that turn's.
    return turn.opener is None and (kind != kinds.TOKEN_COUNT or bool(payload.get("info")))


def _note(entry: Entry, turn: TurnLines) -> None:
    kind = entry.kind
    if kind in kinds.WORK:
        turn.worked = True
    elif kind == kinds.START:
        turn.declared, turn.id = True, as_id(entry.payload.get("turn_id"))
    elif kind in kinds.PROMPT_ECHOES:
        turn.prompt_echoed = True
    elif kind == kinds.USER_MESSAGE:
        turn.prompt_seen = turn.prompt_seen or not injection_name(user_text(entry))
    elif kind in (kinds.COMPLETE, kinds.ABORTED) and turn.end is None:
        turn.end = len(turn.lines)
