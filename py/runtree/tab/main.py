"""The page's entry, and the list of its features."""

import asyncio
from pkgutil import resolve_name
from typing import Any

from runtree.store.database import StoreError
from runtree.store.indexeddb import LET_GO, IndexedDatabase
from runtree.tab.common.locale import adopt_locale
from runtree.tab.common.page import DRAWING_SECONDS, Page
from runtree.tab.feature import Feature
from runtree.tab.state import State

# Each is "module:Class" within this package, and the order does not matter. To add a feature, write a `Feature`, or for
# a view of a run a `Panel` (detail/panel.py), and give it a line here.
_REGISTERED = [
    "annotations.clips:Clips",
    "annotations.editing:Annotating",
    "backup:Backup",
    "changes:ChangesPanel",
    "common.sorting:Sorting",
    "common.splitters:Splitters",
    "companion:Companion",
    "compare.menu:CompareMenu",
    "compare.panel:ComparePanel",
    "detail.pane:Detail",
    "export:Exports",
    "filters:FilterBar",
    "following.rounds:Following",
    "history.panel:HistoryPanel",
    "importing.dropping:Dropping",
    "importing.imports:Imports",
    "keys:Keys",
    "outline:OutlinePanel",
    "overview.pane:OverviewPane",
    "search.box:Search",
    "search.finder:Finder",
    "statistics:StatisticsPanel",
    "storage.deletion:Deletion",
    "storage.upkeep:Upkeep",
    "storage.usage:StorageUsage",
    "timeline:TimelinePanel",
    "trajectory:TrajectoryPanel",
    "tree.pane:TreePane",
    "variants:VariantsPane",
]
# Imported now, so that the memory snapshot holds them.
FEATURES: list[type[Feature]] = [resolve_name(f"runtree.tab.{name}") for name in _REGISTERED]


async def start(window: Any) -> None:
    adopt_locale(window)
    page = Page(window)
    try:
        database = await IndexedDatabase(page.bridge.database).open(lambda: page.fail(LET_GO))
    except StoreError as error:
        page.fail(str(error))
        return

    state = State(page, database)
    for kind in FEATURES:
        state.use(kind)
    await page.guarded(state.update())
    # Only now: until the first update, the tree's rows were a picture.
    page.listen()
    for feature in state.features:
        await page.guarded(feature.start())
    page.started()
    # Once the tree is drawn, the worker can have a core: the first search or import then need not wait for it.
    asyncio.get_event_loop().call_later(DRAWING_SECONDS, state.jobs.wake)
