"""What a view of the detail pane must provide."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from runtree.tab.feature import Feature
from runtree.views.detail.subject import RunOrSession


class Panel(Feature):
    """A view of a run or a session. The detail pane gives it a tab, and calls `show` while it is the chosen one.

    To add one, subclass this in a module of tab/, with a `name`, a `tab_number` and a `show` that paints a template of
    views/ into `#view`. Then give it a line in tab/main.py.
    """

    name: ClassVar[str]  # in the address
    tab_number: ClassVar[int | None]  # from the left; None for a view that has no tab
    shows_runs: ClassVar[bool] = True
    shows_sessions: ClassVar[bool] = False
    has_inspector: ClassVar[bool] = True
    keys: ClassVar[Sequence[tuple[str, str]]] = ()  # for the list of keys

    @abstractmethod
    async def show(self, subject: RunOrSession, *, is_new: bool) -> None:
        """Draws into `#view`, and any buttons into `#view-tools`.

        It is called on every update, so it should often do little. `is_new` means that `#view` was just emptied, for
        another panel or subject. Otherwise scroll and focus are to be kept. An update is under way, so this may load
        into `state.catalog` but must not await another update.
        """

    def on_key(self, key: str) -> bool:
        """Handles a key pressed outside any field while this panel is shown, and tells whether it was used."""
        return False
