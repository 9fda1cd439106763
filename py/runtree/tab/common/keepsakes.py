"""HTML that is kept in local storage, for a new tab to show before it can draw its own."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import ClassVar

from runtree.tab.feature import Feature


class Keepsake(Feature):
    """A few texts, saved together. They hold titles, so every deletion has all keepsakes forgotten."""

    setting: ClassVar[str]  # its name in local storage
    is_withheld = False

    def keep(self, **texts: str) -> None:
        if not self.is_withheld:
            self.page.window.localStorage.setItem(self.setting, json.dumps(texts))

    def kept(self) -> dict[str, str]:
        return dict(json.loads(self.page.window.localStorage.getItem(self.setting) or "{}"))

    def forget(self) -> None:
        self.page.window.localStorage.removeItem(self.setting)


@contextmanager
def keepsakes_withheld(features: Iterable[Feature]) -> Iterator[None]:
    """Forgets every keepsake, and has none kept meanwhile: until a deletion ends, the tab still shows what goes."""
    keepsakes = [feature for feature in features if isinstance(feature, Keepsake)]
    for keepsake in keepsakes:
        keepsake.forget()
        keepsake.is_withheld = True
    try:
        yield
    finally:
        for keepsake in keepsakes:
            keepsake.forget()  # Another tab may have saved meanwhile.
            keepsake.is_withheld = False
