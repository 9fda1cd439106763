"""HTML that is kept in local storage, for a new tab to show before it can draw its own."""

import json
from typing import ClassVar

from runtree.tab.feature import Feature


class Keepsake(Feature):
    """A few texts, saved together. They hold titles, so every deletion has all keepsakes forgotten."""

    setting: ClassVar[str]  # its name in local storage

    def keep(self, **texts: str) -> None:
        self.page.window.localStorage.setItem(self.setting, json.dumps(texts))

    def kept(self) -> dict[str, str]:
        return dict(json.loads(self.page.window.localStorage.getItem(self.setting) or "{}"))

    def forget(self) -> None:
        self.page.window.localStorage.removeItem(self.setting)
