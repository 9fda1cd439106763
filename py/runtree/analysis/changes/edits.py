"""One change that was made to one file."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from runtree.analysis.changes.calls import EditOrCommand
from runtree.analysis.changes.sections import Lines, Section, between, counted, of_replacement, recorded
from runtree.model import Change


class NoText(Enum):
    ABSENT = auto()  # there is no such file
    UNKNOWN = auto()


Text = str | NoText


def or_empty(text: Text) -> str:
    return text if isinstance(text, str) else ""


@dataclass
class Edit:
    call: EditOrCommand
    change: Change
    before: Text
    after: Text
    is_taken_back: bool = False  # by a rewind that restored the file

    @property
    def is_whole(self) -> bool:
        """Whether all of the file is known, before and after."""
        return NoText.UNKNOWN not in (self.before, self.after)

    @cached_property
    def sections(self) -> list[Section]:
        """The hunks of this edit, as far as they are known."""
        change = self.change
        if not self.is_whole and change.patch:
            return [section for section in recorded(change.patch) if section.lines]
        if self.after is NoText.UNKNOWN:
            return [section for each in change.replacements for section in of_replacement(each)]
        return between(or_empty(self.before), or_empty(self.after))

    @property
    def lines(self) -> Lines:
        change = self.change
        is_each_once = bool(change.replacements) and not any(each.everywhere for each in change.replacements)
        is_told = self.is_whole or change.patch or change.moved_to or is_each_once
        return counted(self.sections)._replace(is_short=not is_told)
