"""The Changes view, with what the user has opened in it."""

from dataclasses import dataclass, field
from functools import cached_property

from markupsafe import Markup

from runtree.analysis.changes.calls import EditOrCommand
from runtree.analysis.changes.files import Changes
from runtree.analysis.changes.patch import Patch
from runtree.analysis.changes.paths import full_path, project_folder, within
from runtree.analysis.changes.replay import ChangedFile
from runtree.analysis.changes.sessions import OtherSessions
from runtree.analysis.outline.turns import turn_numbers
from runtree.analysis.sessions import summarise
from runtree.model import Run, Status
from runtree.views.address import Address
from runtree.views.changes import wording
from runtree.views.changes.diffs import DiffHunk, first_rows, pieces_of
from runtree.views.detail.subject import RunOrSession
from runtree.views.rendering import render

COMMANDS = "commands"  # as the address's scope
ROWS_AT_ONCE = 400
ITEMS_AT_ONCE = 200
# Files are open from the start if together they changed no more lines than this.
FEW_LINES = 150


@dataclass
class Unfolded:
    """What the user has opened. It is kept when the same run or session is read again."""

    rows: dict[str, int] = field(default_factory=dict)  # for each open file, how many of its rows are shown
    items: int = ITEMS_AT_ONCE  # files, or commands
    others: dict[str, OtherSessions] = field(default_factory=dict)  # by path
    patch: Patch | None = None  # the one that was saved, if there is something to say of it

    @classmethod
    def at_first(cls, changes: Changes) -> "Unfolded":
        is_small = changes.lines.added + changes.lines.removed <= FEW_LINES or len(changes.files) == 1
        return cls({file.path: ROWS_AT_ONCE for file in changes.files[:ITEMS_AT_ONCE] if is_small})


@dataclass
class ChangesBoard:
    """The Changes view of one run or session, which draws itself."""

    subject: RunOrSession
    changes: Changes
    unfolded: Unfolded
    _pieces: dict[str, list[DiffHunk]] = field(default_factory=dict)

    def draw(self) -> Markup:
        part = "commands" if self.subject.hrefs.address.scope == COMMANDS else "files"
        return render("changes/board.html", board=self, changes=self.changes, part=part, wording=wording)

    def open(self, path: str) -> int | None:
        """Unfolds a file. Returns its position, or None if there is no such file."""
        at = next((at for at, file in enumerate(self.changes.files) if file.path == path), None)
        if at is not None:
            self.unfolded.rows.setdefault(path, ROWS_AT_ONCE)
            self.unfolded.items = max(self.unfolded.items, at + 1)
        return at

    def diff(self, file: ChangedFile) -> tuple[list[DiffHunk], int]:
        if file.path not in self._pieces:
            self._pieces[file.path] = pieces_of(file)
        return first_rows(self._pieces[file.path], self.unfolded.rows[file.path])

    def place(self, call: EditOrCommand) -> str:
        """Says where a call is, as in "turn 2, step 12"."""
        turn = None if self.subject.run else self._turns.get(call.run.key)
        is_delegated = self.subject.family.parent(call.run) is not None
        parts = {
            f"turn {turn}": turn,
            call.run.agent or "subagent": is_delegated,
            f"step {call.event.step}": call.event.step,
        }
        return ", ".join(part for part, is_known in parts.items() if is_known) or "the call"

    def in_history(self, call: EditOrCommand) -> Address:
        """The address of a call in History, which has the prompt and the reasoning that led to it."""
        return self.subject.hrefs.event(call.run.key, call.event.id, view="history", scope="", file="")

    def inspected(self, call: EditOrCommand) -> Address:
        return self.subject.hrefs.event(call.run.key, call.event.id)

    def elsewhere(self, run: Run, file: ChangedFile) -> Address:
        """The address of the same file in the changes of another run's session."""
        hrefs = self.subject.hrefs
        path = within(full_path(file.path, self.changes.project), project_folder(run.project))
        address = hrefs.address.unselected().but(session=run.session) if run.session else hrefs.run(run)
        return address.but(file=path)

    @cached_property
    def missing_subagents(self) -> int:
        return summarise(self.subject.family.runs).totals.missing_subagents if self.subject.is_whole else 0

    @property
    def failed_commands(self) -> int:
        return sum(call.event.status is Status.FAILED for call in self.changes.commands)

    @cached_property
    def _turns(self) -> dict[str, int]:
        return turn_numbers(self.subject.family)
