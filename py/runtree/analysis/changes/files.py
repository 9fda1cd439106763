"""From the calls of a run or a session to the files that they changed."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from runtree.analysis.changes.calls import EditOrCommand
from runtree.analysis.changes.edits import Edit, NoText
from runtree.analysis.changes.paths import full_path, is_rooted, project_folder, within
from runtree.analysis.changes.replay import ChangedFile
from runtree.analysis.changes.sections import Lines
from runtree.analysis.changes.shell import changed_paths
from runtree.model import Action, Change, Effect, Status


@dataclass
class Changes:
    project: str  # the folder to which paths are relative; empty if unknown
    files: list[ChangedFile] = field(default_factory=list)  # by path, the project's first
    undone: list[ChangedFile] = field(default_factory=list)  # whose edits cancel out
    unmade: list[EditOrCommand] = field(default_factory=list)  # edits that failed, or have no recorded result
    unnamed: list[EditOrCommand] = field(default_factory=list)  # edits that were made, to files that are not recorded
    commands: list[EditOrCommand] = field(default_factory=list)

    @property
    def lines(self) -> Lines:
        total = Lines.sum(file.lines for file in self.files)
        return total._replace(is_short=total.is_short or bool(self.unnamed))


def changes_in(calls: Iterable[EditOrCommand], project: str) -> Changes:
    """The files that these calls changed, and their commands. `calls` are in the order in which they were made."""
    found = Changes(project_folder(project))
    files = _Files(found.project)
    for call in calls:
        if call.event.action is Action.CHANGE:
            named = [change for change in call.changes if change.path]
            if call.event.status is not Status.DONE:
                found.unmade.append(call)
            elif not named:
                found.unnamed.append(call)
            else:
                files.change(call, named)
        if call.event.action is Action.RUN or call.event.command:
            found.commands.append(call)
            files.note_command(call)
    for file in sorted(files.by_path.values(), key=lambda file: (is_rooted(file.path), file.path)):
        (found.undone if file.is_undone else found.files).append(file)
    return found


class _Files:
    def __init__(self, project: str) -> None:
        self.by_path: dict[str, ChangedFile] = {}
        self._project = project

    def change(self, call: EditOrCommand, changes: Iterable[Change]) -> None:
        for change in changes:
            file = self._file(self._name(change.path, call))
            file.make(call, change)
            if change.moved_to and (target := self._name(change.moved_to, call)) != file.path:
                self._move(file, target)

    def note_command(self, call: EditOrCommand) -> None:
        # A command that failed with no exit code was refused, and never ran.
        if not self.by_path or (call.event.status is Status.FAILED and call.event.exit_code is None):
            return
        for path in changed_paths(call.event.command):
            name = self._name(path, call)
            for file in self.by_path.values():
                if (file.path + "/").startswith(name + "/") or ("*" in name and fnmatchcase(file.path, name)):
                    file.later_command = file.later_command or call

    def _move(self, file: ChangedFile, target: str) -> None:
        """Record a move.

        A file whose text is known is deleted in one place and written in the other; any other is renamed.
        """
        edit = file.edits[-1]
        if isinstance(text := edit.after, str):
            file.edits[-1] = Edit(edit.call, edit.change, edit.before, NoText.ABSENT)
            effect = Effect.WRITE if target in self.by_path else Effect.CREATE
            self._file(target).make(edit.call, Change(target, effect, after=text))
            return
        del self.by_path[file.path]
        if overwritten := self.by_path.get(target):
            file.edits[:0] = overwritten.edits
        file.moved_from, file.path = file.moved_from or file.path, target
        self.by_path[target] = file

    def _file(self, path: str) -> ChangedFile:
        return self.by_path.setdefault(path, ChangedFile(path))

    def _name(self, path: str, call: EditOrCommand) -> str:
        return within(full_path(path, call.run.project or self._project), self._project)
