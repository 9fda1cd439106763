"""The message history of one run. Records name records as parents; here those become events."""

from itertools import islice

from runtree.formats.claude_code.records import Record
from runtree.formats.values import as_dict, as_list, as_text
from runtree.model import Event, Flag


class Chain:
    def __init__(self) -> None:
        self.owners: dict[str, Event] = {}  # by the uuid of each record
        self.last: Event | None = None
        self._step_ends: dict[int, Event] = {}
        self.prompt_parent = ""  # the record that the run's prompt follows
        self._detours: dict[str, tuple[str, Event | None]] = {}  # by note: where its detour began, and the note before

    def before(self, parent: str) -> tuple[str | None, bool]:
        """The event that a child of this record follows, and whether that is a guess."""
        owner = self.owners.get(parent)
        if owner is None:
            return (self.last.id, True) if parent and self.last else (None, False)
        # The model saw every call of a parallel batch, whichever result the next record happens to name.
        end = self._step_ends[owner.step] if owner.step else owner
        return end.id, end is not owner

    def append(self, event: Event, parent: str) -> None:
        event.history_parent, inferred = self.before(parent)
        if inferred:
            event.flags |= Flag.HISTORY_PARENT_INFERRED
        if event.step:
            self._step_ends[event.step] = event
        self.last = event

    def append_tool(self, event: Event) -> None:
        """Chain a tool call after its response and that response's earlier calls."""
        assert event.step
        event.history_parent = self._step_ends[event.step].id
        self.last = self._step_ends[event.step] = event

    def replace(self, stand_in: Event, call: Event, events: list[Event]) -> None:
        """Take out the event of a result that was written before its call, which is the last of `events`."""
        at = next(at for at in reversed(range(len(events))) if events[at] is stand_in)
        later, following = events[at + 1 :], {stand_in.id}
        for event in later:
            if event.history_parent in following:
                following.add(event.id)
        # What follows the result follows the call, unless the call itself is among it.
        parent = stand_in.history_parent if call.id in following else call.id
        for event in later:
            if event.history_parent == stand_in.id:
                event.history_parent = parent
        events[at:] = sorted(later, key=lambda event: event.id in following)
        for uuid in list(islice(reversed(self.owners), call.records[0] - stand_in.records[0])):
            if self.owners[uuid] is stand_in:
                self.owners[uuid] = call

    def note_detour(self, event: Event, parent: str) -> None:
        """Remember that a note hangs, perhaps by way of other notes, from a record before this run's prompt."""
        owner = self.owners.get(parent)
        if owner and owner.id in self._detours and owner is not event:
            self._detours[event.id] = self._detours[owner.id][0], owner
        elif parent and (owner is None or parent == self.prompt_parent):
            self._detours[event.id] = parent, None

    def detour_to(self, note: Event | None) -> tuple[str, list[Event]]:
        """The record from which a detour leads to this note, and its notes in order. Both empty if there is none."""
        start, notes = "", []
        while note and note.id in self._detours:
            notes.append(note)
            start, note = self._detours[note.id]
        return start, notes[::-1]

    def kept(self, metadata: Record, events: list[Event]) -> list[str]:
        """The events that a compaction left in the context. A record of an earlier run keeps its uuid."""
        uuids = [as_text(uuid) for uuid in as_list(as_dict(metadata.get("preservedMessages")).get("uuids"))]
        segment = as_dict(metadata.get("preservedSegment"))
        head, tail = as_text(segment.get("headUuid")), as_text(segment.get("tailUuid"))
        named = [self._event_id(uuid) for uuid in uuids or (head, tail) if uuid]
        if not uuids and tail in self.owners:
            parents = {event.id: event.history_parent for event in events}
            first, at = self._event_id(head), self.before(tail)[0]
            named = []
            while at and at != first:
                named.append(at)
                at = parents.pop(at, None)
            named = [first, *reversed(named)]
        # A line that holds a tool call is also part of the model's message.
        callers = {event.id: event.span_parent for event in events}
        return list(dict.fromkeys(each for kept in named for each in (callers.get(kept), kept) if each))

    def _event_id(self, uuid: str) -> str:
        return self.owners[uuid].id if uuid in self.owners else uuid
