"""A folder on the user's disk, which can be looked through again and again."""

import json
from typing import Any

from runtree.analysis.survey import Sight, Survey
from runtree.tab.common.page import Page

# So many are looked at together, and the page can answer in between.
PATHS_AT_ONCE = 250


class Folder:
    def __init__(self, page: Page, root: Any) -> None:
        """Wraps a directory handle, or else the entry of a dropped folder, which lasts only as long as the tab."""
        self.root = root
        self.name: str = root.name
        self.survey = Survey(self.name)
        self._bridge = page.bridge.folders.open(root)
        self._is_observed = False

    @property
    def is_handle(self) -> bool:
        return bool(self._bridge.observer)

    async def observe(self) -> None:
        """Asks the browser to report changes, if it can."""
        if self.is_handle:
            try:
                await self._bridge.observer.observe(self.root, recursive=True)
                self._is_observed = True
            except Exception:  # noqa: BLE001 (the system may be out of watches; polling finds the same changes)
                self._is_observed = False

    def close(self) -> None:
        if self.is_handle:
            self._bridge.observer.disconnect()

    async def look_everywhere(self) -> None:
        await self._look(self.survey.everything())

    async def look_again(self) -> None:
        notices = json.loads(self._bridge.notices())
        kinds = {kind for kind, _ in notices}
        if "errored" in kinds or self.survey.error:
            self._is_observed = False
        if "unknown" in kinds:
            await self.look_everywhere()
        elif self._is_observed:
            # What has gone or moved shows in the names of its folder.
            noticed = (parts[:-1] if kind in ("disappeared", "moved") else parts for kind, parts in notices)
            paths = ["/".join([self.name, *parts]) for parts in noticed]
            paths += ["/".join([self.name, *parts]) for kind, parts in notices if kind == "moved"]
            await self._look(self.survey.due_when_told(paths))
        else:
            await self._look(self.survey.due_when_polling())

    def files(self) -> Any:
        """The files as they were last seen, as a JavaScript array for the worker."""
        return self._bridge.files(json.dumps(list(self.survey.files)))

    async def _look(self, paths: list[str]) -> None:
        while paths:
            now, paths = paths[:PATHS_AT_ONCE], paths[PATHS_AT_ONCE:]
            for path, sight in zip(now, json.loads(await self._bridge.lookAt(json.dumps(now))), strict=True):
                paths += self.survey.saw(path, Sight(**sight))
