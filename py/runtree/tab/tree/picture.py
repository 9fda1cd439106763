"""Saves the top of the tree as HTML, which static/picture.js shows at the next start until Python is ready."""

import asyncio
import json
import time

from runtree.analysis.lineage import Forest
from runtree.tab.common.keepsakes import Keepsake
from runtree.tab.state import State
from runtree.views.address import Address, Hrefs
from runtree.views.tree import Tree, row_id

ROWS = 40
# Saving waits for a pause, so that it delays no frame that the user is waiting for.
PAUSE_SECONDS = 0.3


class TreePicture(Keepsake):
    setting = "tree-picture"

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._pictured: Forest | None = None
        self._saving: asyncio.TimerHandle | None = None

    async def update(self) -> None:
        catalog = self.state.catalog
        if not catalog.total:
            self.forget()
        elif catalog.forest is not self._pictured and not catalog.wanted and self._saving is None:
            self._saving = asyncio.get_event_loop().call_later(PAUSE_SECONDS, self._save)

    def forget(self) -> None:
        if self._saving:
            self._saving.cancel()
        self._saving = None
        super().forget()

    def take_choice(self) -> str:
        """Takes the tree over from the picture. Returns the id of the group that was clicked in it, if any."""
        tree = self.page["tree"]
        chosen, groups = tree.getAttribute("data-chosen"), tree.getAttribute("data-groups")
        for name in ("aria-busy", "data-chosen", "data-groups"):
            tree.removeAttribute(name)
        return str(json.loads(groups)[int(chosen)]) if chosen else ""

    def _save(self) -> None:
        """Saves the tree as a new tab shows it: from the top, with every session closed."""
        catalog, self._saving = self.state.catalog, None
        if catalog.wanted or self.is_withheld:
            return
        self._pictured = catalog.forest
        tree = Tree(catalog.forest, catalog.runs, catalog.stored_size)
        tree.arrange(_is_never_open, None, time.time() * 1000)
        shown = tree.rows[:ROWS]
        hrefs = Hrefs(Address(), catalog.forest, "")
        self.keep(
            rows=tree.draw(list(range(len(shown))), hrefs, _is_never_open, None, "", -1),
            groups=json.dumps(list(map(row_id, shown))),
            widths=self.page["panes"].style.cssText,
        )


def _is_never_open(_row: str) -> bool:
    return False
