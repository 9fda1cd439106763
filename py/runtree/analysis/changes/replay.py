"""One file's edits, replayed in order, with whatever stands in the way of an exact net diff."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from runtree.analysis.changes.applying import applied
from runtree.analysis.changes.calls import EditOrCommand
from runtree.analysis.changes.edits import Edit, NoText, Text, or_empty
from runtree.analysis.changes.sections import Lines, Section, between, counted
from runtree.model import Change, Effect


class Doubt(StrEnum):
    """Why a file has no net diff. Most telling first."""

    CHANGED_OUTSIDE = "changed-outside"  # an edit found it other than the last one left it
    COMMAND = "command"  # a command wrote to it between edits, and what came of that is not recorded
    NO_ORIGINAL = "no-original"
    NO_RESULT = "no-result"  # what an edit made of it cannot be worked out


@dataclass
class ChangedFile:
    path: str  # relative to the project, if it lies there
    edits: list[Edit] = field(default_factory=list)
    doubts: dict[Doubt, EditOrCommand] = field(default_factory=dict)  # each with the call at which it first arose
    moved_from: str = ""
    later_command: EditOrCommand | None = None  # one that wrote to it, moved it or removed it after the last edit

    @property
    def original(self) -> Text:
        return self.edits[0].before

    @property
    def final(self) -> Text:
        return self.edits[-1].after

    @property
    def is_exact(self) -> bool:
        return not self.doubts

    @property
    def doubt(self) -> Doubt | None:
        return next((doubt for doubt in Doubt if doubt in self.doubts), None)

    @property
    def is_undone(self) -> bool:
        return self.is_exact and self.original == self.final

    @cached_property
    def net(self) -> list[Section]:
        """The diff from before the first edit to after the last.

        Only for a file whose original and final text are known.
        """
        return between(or_empty(self.original), or_empty(self.final))

    @cached_property
    def lines(self) -> Lines:
        """The lines added and removed by the net diff, or else by the edits one by one."""
        if self.is_exact:
            return counted(self.net)
        return Lines.sum(edit.lines for edit in self.edits if not edit.is_taken_back)

    def make(self, call: EditOrCommand, change: Change) -> None:
        before = self._text_before(call, change)
        after = _text_after(before, change)
        if after is NoText.UNKNOWN and isinstance(before, str):
            if change.before is None and (change.patch or change.replacements):
                before = self._lost(Doubt.CHANGED_OUTSIDE, call)
            else:
                self._lost(Doubt.NO_RESULT, call)
        elif after is NoText.UNKNOWN and before is NoText.ABSENT:
            self._lost(Doubt.NO_RESULT, call)
        self.edits.append(Edit(call, change, before, after))
        self.later_command = None

    def _text_before(self, call: EditOrCommand, change: Change) -> Text:
        stated = _stated_before(change)
        if not self.edits:
            return self._lost(Doubt.NO_ORIGINAL, call) if stated is NoText.UNKNOWN else stated
        if stated is not NoText.UNKNOWN:
            if self.final not in (stated, NoText.UNKNOWN) and not self._take_back_to(stated):
                self._lost(Doubt.CHANGED_OUTSIDE, call)
            return stated
        if self.later_command:
            return self._lost(Doubt.COMMAND, self.later_command)
        if self.final is NoText.ABSENT and change.effect is not Effect.WRITE:
            return self._lost(Doubt.CHANGED_OUTSIDE, call)
        return self.final

    def _take_back_to(self, text: Text) -> bool:
        """If a rewind restored the file to this text, mark the abandoned edits as taken back and return True."""
        for at in reversed(range(len(self.edits))):
            if not self.edits[at].call.is_abandoned:
                break
            if self.edits[at].before == text and not self.edits[at].is_taken_back:
                for edit in self.edits[at:]:
                    edit.is_taken_back = True
                return True
        return False

    def _lost(self, doubt: Doubt, call: EditOrCommand) -> Text:
        self.doubts.setdefault(doubt, call)
        return NoText.UNKNOWN


def _stated_before(change: Change) -> Text:
    if change.before is not None:
        return change.before
    return NoText.ABSENT if change.effect is Effect.CREATE else NoText.UNKNOWN


def _text_after(before: Text, change: Change) -> Text:
    if change.effect is Effect.DELETE:
        return NoText.ABSENT
    if change.after is not None:
        return change.after
    after = applied(before, change) if isinstance(before, str) else None
    return NoText.UNKNOWN if after is None else after
