"""Which recorded messages a model call could see: those on its branch, back to the last compaction."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from runtree.analysis.branches import opener_of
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


def context_of(event: Event, branch: Sequence[Run], outlines: Mapping[str, Sequence[Event]]) -> Context:
    """The messages that an event could see.

    `branch` is `branch_behind` the event's run. The walk ends at the first run that has no outline here.
    """
    context = _walk(event, branch, outlines)
    if event.kind is not Kind.COMPACTION:
        return context
    copies = (each for each in outlines.get(branch[0].key, ()) if _is_copy_in(event, each))
    return context._replace(messages=[*context.messages, *(Message(branch[0], each) for each in copies)])


def _walk(event: Event, branch: Sequence[Run], outlines: Mapping[str, Sequence[Event]]) -> Context:
    of = Message(branch[0], event)
    if event.flags & Flag.SIDE_CALL:
        return Context(of)

    found: list[Message] = []
    wanted, flags = event.history_parent, event.flags
    for at, run in enumerate(branch):
        if at and wanted is None and branch[at - 1].follows is None:
            wanted = _before_prompt(run, outlines)
        if wanted is None or run.key not in outlines:
            break
        # Popped, so that a cycle ends the walk.
        unvisited = {each.id: each for each in outlines[run.key] if each is not event}
        calls = _calls_by_reply(outlines[run.key])
        while wanted in unvisited:
            earlier = unvisited.pop(wanted)
            if earlier.kind is Kind.COMPACTION:
                compaction = Message(run, earlier)
                kept, unfound = _kept(earlier, branch[at:], outlines, {message.event.id for message in found})
                messages = [*kept, compaction, *reversed(found)]
                return Context(of, messages, compaction, unfound, True, bool(flags & Flag.HISTORY_PARENT_INFERRED))
            if is_sent(earlier):
                # A reply is sent with the calls that it made, even those that the branch goes around.
                made = reversed(calls.get(earlier.id, ()))
                found += [Message(run, call) for call in made if unvisited.pop(call.id, None)]
                found.append(Message(run, earlier))
            wanted, flags = earlier.history_parent, flags | earlier.flags
    return Context(of, found[::-1], None, 0, wanted is None, bool(flags & Flag.HISTORY_PARENT_INFERRED))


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
