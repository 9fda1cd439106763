"""Changes: the files that a run or a session changed, and the commands that it ran."""

from typing import Any

from runtree.analysis.changes.patch import patch_of
from runtree.analysis.changes.paths import full_path
from runtree.analysis.changes.replay import ChangedFile
from runtree.store.changes import changes_of, other_sessions
from runtree.tab.common.stepping import step_focus
from runtree.tab.detail.panel import Panel
from runtree.tab.state import State
from runtree.views.changes.board import ChangesBoard, Unfolded
from runtree.views.detail.subject import RunOrSession
from runtree.views.rendering import render


class ChangesPanel(Panel):
    name = "changes"
    tab_number = 6
    shows_sessions = True

    _board: ChangesBoard

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._selected = ""  # what the board is of
        self._file = ""  # that the address last named
        self._html = ""
        self.page.handle(
            {
                "toggle-file": self._toggle,
                "more-lines": self._more_lines,
                "changes-more": self._more_items,
                "other-sessions": self._other_sessions,
                "save-patch": self._save_patch,
                "changes-key": lambda board, event: step_focus(board, event, ".stop"),
            }
        )

    async def show(self, subject: RunOrSession, *, is_new: bool) -> None:
        is_same = self._selected == self.state.selected
        if is_new:
            self._html = self._file = ""
        if is_same and subject.family is self._board.subject.family:
            self._board.subject = subject
        else:
            if is_new:
                self.page.replace("view", render("common/blank.html", text="Reading the edits…"))
            self._html = ""
            changes = await changes_of(self.state.database, subject.family)
            self._board = ChangesBoard(
                subject, changes, self._board.unfolded if is_same else Unfolded.at_first(changes)
            )
            self._selected = self.state.selected
        named = subject.hrefs.address.file
        at = self._board.open(named) if named != self._file else None
        self._file = named
        self._draw()
        if at is not None and (element := self.page[f"changed-{at}"]):
            element.scrollIntoView()

    def _draw(self) -> None:
        if (html := self._board.draw()) != self._html:
            self._html = html
            self.page.paint("view", html)

    def _file_of(self, button: Any) -> ChangedFile:
        return self._board.changes.files[int(button.dataset.at)]

    def _toggle(self, button: Any, _: Any) -> None:
        path = self._file_of(button).path
        if self._board.unfolded.rows.pop(path, None):
            self._file = ""
        else:
            self._file = path
            self._board.open(path)
        self.state.go(self.state.address.but(file=self._file), replace=True)

    def _more_lines(self, button: Any, _: Any) -> None:
        self._board.unfolded.rows[self._file_of(button).path] *= 4
        self._draw()

    def _more_items(self, *_: Any) -> None:
        self._board.unfolded.items *= 2
        self._draw()

    async def _other_sessions(self, button: Any, _: Any) -> None:
        board, path = self._board, self._file_of(button).path
        if board.unfolded.others.pop(path, None) is None:
            whole_path = full_path(path, board.changes.project)
            board.unfolded.others[path] = await other_sessions(self.state.database, whole_path, board.subject.group)
        await self.state.update()

    def _save_patch(self, *_: Any) -> None:
        patch = patch_of(self._board.changes)
        if patch.text:
            self.page.save("changes.patch", patch.text)
        self._board.unfolded.patch = patch if patch.remarks else None
        self._draw()
