"""What a view of the detail pane must provide."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from runtree.tab.state import State
from runtree.views.detail.subject import RunOrSession


class Panel(ABC):
    """One instance lives as long as the tab. It names its actions, with `page.handle`, when it is made."""

    name: ClassVar[str]  # in the address
    shows_runs: ClassVar[bool] = True
    shows_sessions: ClassVar[bool] = False
    has_inspector: ClassVar[bool] = True
    keys: ClassVar[Sequence[tuple[str, str]]] = ()  # for the list of keys

    def __init__(self, state: State) -> None:
        self.state, self.page = state, state.page

    @abstractmethod
    async def show(self, subject: RunOrSession, *, is_new: bool) -> None:
        """Draw into `#view`, and any buttons into `#view-tools`. Called on every update, so it should often do little.

        `is_new` means that `#view` was just emptied, for another panel or subject. Otherwise scroll and focus are to
        be kept. An update is under way, so this may load into `state.catalog` but must not await another update.
        """

    def on_key(self, key: str) -> bool:
        """A key pressed anywhere outside a field while this panel is shown. Tells whether it was used."""
        return False
