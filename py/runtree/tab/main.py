"""The page's entry, and the list of its features."""

from typing import Any

from runtree.store.database import StoreError
from runtree.store.indexeddb import LET_GO, IndexedDatabase
from runtree.tab.annotations.clips import Clips
from runtree.tab.annotations.editing import Annotating
from runtree.tab.backup import Backup
from runtree.tab.changes import ChangesPanel
from runtree.tab.common.locale import adopt_locale
from runtree.tab.common.page import Page
from runtree.tab.common.sorting import Sorting
from runtree.tab.common.splitters import Splitters
from runtree.tab.companion import Companion
from runtree.tab.compare.menu import CompareMenu
from runtree.tab.compare.panel import ComparePanel
from runtree.tab.detail.pane import Detail
from runtree.tab.export import Exports
from runtree.tab.feature import Feature
from runtree.tab.filters import FilterBar
from runtree.tab.following.rounds import Following
from runtree.tab.history.panel import HistoryPanel
from runtree.tab.importing.dropping import Dropping
from runtree.tab.importing.imports import Imports
from runtree.tab.keys import Keys
from runtree.tab.outline import OutlinePanel
from runtree.tab.overview.pane import OverviewPane
from runtree.tab.search.box import Search
from runtree.tab.search.finder import Finder
from runtree.tab.state import State
from runtree.tab.statistics import StatisticsPanel
from runtree.tab.storage.deletion import Deletion
from runtree.tab.storage.upkeep import Upkeep
from runtree.tab.storage.usage import StorageUsage
from runtree.tab.timeline import TimelinePanel
from runtree.tab.trajectory import TrajectoryPanel
from runtree.tab.tree.pane import TreePane
from runtree.tab.variants import VariantsPane

FEATURES: list[type[Feature]] = [
    Annotating,
    Backup,
    ChangesPanel,
    Clips,
    Companion,
    ComparePanel,
    CompareMenu,
    Deletion,
    Detail,
    Dropping,
    Exports,
    FilterBar,
    Finder,
    Following,
    HistoryPanel,
    Imports,
    Keys,
    OutlinePanel,
    OverviewPane,
    Search,
    Sorting,
    Splitters,
    StatisticsPanel,
    StorageUsage,
    TimelinePanel,
    TrajectoryPanel,
    TreePane,
    Upkeep,
    VariantsPane,
]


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
    # Now that the tree is drawn, the worker can have a core: the first search or import then need not wait for it.
    state.jobs.wake()
