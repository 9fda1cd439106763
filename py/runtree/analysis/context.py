"""Which recorded messages a model call could see: those on its branch, back to the last compaction."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from runtree.analysis.branches import after_rewind, detours_of, opener_of
from runtree.model import Event, Flag, Kind, Run, Status

_NEVER_SENT = frozenset({Kind.MARK, Kind.SPAN, Kind.UNKNOWN, Kind.ERROR})


class Message(NamedTuple):
    run: Run
    event: Event


class Context(NamedTuple):
    """The messages that came before one event. For a compaction, they are what it replaced and what it kept."""

    of: Message
    messages: Sequence[Message] = ()  # oldest first
    compaction: Message | None = None  # the one among the messages that stands for all before it
    unfound: int = 0  # messages that this compaction says it kept, and that are not to be found
    is_whole: bool = True  # the branch could be followed to its start, or to a compaction
    is_inferred: bool = False  # the source does not record some link of the branch

    @property
    def kept(self) -> Sequence[str]:
        """The ids of the messages that a compaction kept: this event if it is one, or else the last before it."""
        nearest = self.of if self.of.event.kind is Kind.COMPACTION else self.compaction
        return nearest.event.kept if nearest else ()

    @property
    def replaced(self) -> list[Message]:
        """The messages that the compaction did not keep. Only for the context of a compaction."""
        kept = set(self.kept)
        return [message for message in self.messages if message.event.id not in kept]


def branch_behind(run: Run, session: Iterable[Run]) -> list[Run]:
    """This run, the one that it follows, and so on back to the start of its thread.

    Where the thread's first prompt was taken back, the run that holds it comes last, for its lead-in.
    """
    earlier = {each.recorded_id: each for each in session if each.thread == run.thread and each.key != run.key}
    branch = [run]
    while (follows := branch[-1].follows) is not None and follows in earlier:
        branch.append(earlier.pop(follows))
    first = branch[-1]
    if first.follows is None:
        opener = opener_of([first, *(each for each in earlier.values() if each.branch_point == first.branch_point)])
        branch += [opener] if opener and opener is not first else []
    return branch


def context_of(
    event: Event, branch: Sequence[Run], outlines: Mapping[str, Sequence[Event]], detours: Sequence[Run] = ()
) -> Context:
    """The messages that an event could see.

    `branch` is `branch_behind` the event's run, and `detours` are `detours_of` that. The walk ends at the first run
    that has no outline here.
    """
    context = _Walk(Message(branch[0], event), branch, outlines, detours).context()
    if event.kind is not Kind.COMPACTION:
        return context
    copies = (each for each in outlines.get(branch[0].key, ()) if _is_copy_in(event, each))
    return context._replace(messages=[*context.messages, *(Message(branch[0], each) for each in copies)])


class _Walk:
    """Goes back along a branch from one event."""

    def __init__(
        self, of: Message, branch: Sequence[Run], outlines: Mapping[str, Sequence[Event]], detours: Sequence[Run]
    ) -> None:
        self._of, self._branch, self._outlines, self._detours = of, branch, outlines, detours
        self._wanted, self._flags = of.event.history_parent, of.event.flags
        self._lacks_detour = False

    def context(self) -> Context:
        if self._of.event.flags & Flag.SIDE_CALL:
            return Context(self._of)
        found: list[Message] = []
        for at, message in self._back():
            if message.event.kind is Kind.COMPACTION:
                listed = {each.event.id for each in found}
                kept, unfound = _kept(message.event, self._branch[at:], self._outlines, listed)
                messages = [*kept, message, *reversed(found)]
                return Context(self._of, messages, message, unfound, not self._lacks_detour, self._is_inferred)
            found.append(message)
        return Context(self._of, found[::-1], None, 0, not (self._wanted or self._lacks_detour), self._is_inferred)

    @property
    def _is_inferred(self) -> bool:
        return bool(self._flags & Flag.HISTORY_PARENT_INFERRED)

    def _back(self) -> Iterator[tuple[int, Message]]:
        """The messages, newest first, each with how far along the branch it is."""
        # What was written after a rewind goes around the runs that were taken back.
        is_around = bool(self._of.event.flags & Flag.AFTER_REWIND)
        for at, run in enumerate(self._branch):
            if at and self._wanted is None and self._branch[at - 1].follows is None:
                self._wanted = _before_prompt(run, self._outlines)
            if (self._wanted is None and (at or not run.detours)) or run.key not in self._outlines:
                return
            entered_at = self._wanted
            yield from ((at, Message(run, event)) for event in self._within(self._outlines[run.key]))
            is_around &= not at or self._wanted == entered_at
            if not is_around:
                yield from ((at, message) for message in self._detour_before(run))

    def _within(self, outline: Sequence[Event]) -> Iterator[Event]:
        # Popped, so that a cycle ends the walk.
        unvisited = {each.id: each for each in outline if each is not self._of.event}
        calls = _calls_by_reply(outline)
        while self._wanted in unvisited:
            earlier = unvisited.pop(self._wanted)
            if is_sent(earlier):
                # A reply is sent with the calls that it made, even those that the branch goes around.
                yield from (call for call in reversed(calls.get(earlier.id, ())) if unvisited.pop(call.id, None))
                yield earlier
            self._wanted, self._flags = earlier.history_parent, self._flags | earlier.flags

    def _detour_before(self, run: Run) -> Iterator[Message]:
        holders = [each for each in detours_of([run], self._detours) if each.key in self._outlines]
        self._lacks_detour |= len(holders) < len(run.detours)
        for holder in reversed(holders):
            notes = reversed(after_rewind(self._outlines[holder.key]))
            yield from (Message(holder, note) for note in notes if is_sent(note))


def _before_prompt(run: Run, outlines: Mapping[str, Sequence[Event]]) -> str | None:
    """The id of the event before a run's prompt.

    Without the run's outline it is the prompt's own, so the branch breaks off there.
    """
    if run.key not in outlines:
        return run.task_event
    return next((event.history_parent for event in outlines[run.key] if event.id == run.task_event), None)


def _calls_by_reply(outline: Sequence[Event]) -> dict[str | None, list[Event]]:
    replies = {event.id for event in outline if event.kind is Kind.MODEL}
    calls: dict[str | None, list[Event]] = {}
    for event in outline:
        if event.is_tool_call and event.history_parent in replies:
            calls.setdefault(event.history_parent, []).append(event)
    return calls


def is_sent(event: Event) -> bool:
    if event.kind is Kind.MODEL:
        return event.status is not Status.FAILED and not event.flags & (Flag.SIDE_CALL | Flag.UNCOUNTED)
    return event.kind not in _NEVER_SENT and not (event.kind is Kind.NOTE and event.flags & Flag.RETRY)


def _is_copy_in(compaction: Event, event: Event) -> bool:
    """Whether an event is a compaction's restatement of a message that it keeps."""
    return event.history_parent == compaction.id and event.id in compaction.kept


def _kept(
    compaction: Event, branch: Sequence[Run], outlines: Mapping[str, Sequence[Event]], listed: set[str]
) -> tuple[list[Message], int]:
    """The messages that a compaction kept, in its order, and the number that were not found."""
    wanted, found = set(compaction.kept) - listed, {}
    for run in branch:
        if not wanted:
            break
        for event in reversed(outlines.get(run.key, ())):
            if event.id in wanted:
                wanted.remove(event.id)
                if is_sent(event) or _is_copy_in(compaction, event):
                    found[event.id] = Message(run, event)
    return [found[each] for each in dict.fromkeys(compaction.kept) if each in found], len(wanted)
