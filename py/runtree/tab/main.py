"""The page's entry: it puts the parts of the tab together."""

from typing import Any

from runtree.store.database import StoreError
from runtree.store.indexeddb import LET_GO, IndexedDatabase
from runtree.tab.annotations.clips import Clips
from runtree.tab.annotations.editing import Annotating
from runtree.tab.backup import Backup
from runtree.tab.common.locale import adopt_locale
from runtree.tab.common.page import Page
from runtree.tab.common.sorting import Sorting
from runtree.tab.common.splitters import Splitters
from runtree.tab.companion import Companion
from runtree.tab.detail.pane import Detail
from runtree.tab.detail.selection import Selection
from runtree.tab.export import Exports
from runtree.tab.filters import FilterBar
from runtree.tab.following.rounds import Following
from runtree.tab.importing import Imports
from runtree.tab.keys import Shortcuts
from runtree.tab.overview import OverviewPane
from runtree.tab.search.box import Search
from runtree.tab.search.finder import Finder
from runtree.tab.state import State
from runtree.tab.storage.deletion import Deletion
from runtree.tab.storage.upkeep import Upkeep
from runtree.tab.tree.pane import TreePane
from runtree.tab.tree.picture import TreePicture
from runtree.tab.variants import VariantsPane


async def start(window: Any) -> None:
    adopt_locale(window)
    page = Page(window)
    try:
        database = await IndexedDatabase(page.bridge.database).open(lambda: page.fail(LET_GO))
    except StoreError as error:
        page.fail(str(error))
        return

    state = State(page, database)
    upkeep = Upkeep(state)
    selection, search = Selection(state), Search(state)
    detail, finder = Detail(state, selection), Finder(state, selection)
    following = Following(state, Imports(state, upkeep))
    companion = Companion(state)
    picture, tree = TreePicture(state), TreePane(state, search)
    Deletion(state, selection, picture)
    Exports(state, selection)
    Backup(state)
    Splitters(state)
    Sorting(state)
    Shortcuts(state, detail, finder, Annotating(state, selection), Clips(state, selection, detail))
    parts = selection, search, tree, picture, FilterBar(state), finder, detail, OverviewPane(state)
    state.painters = [part.update for part in (*parts, VariantsPane(state))]

    await page.guarded(state.update())
    # Only now: until the first update, the tree's rows were a picture.
    page.listen()
    tree.choose_row(picture.take_choice())
    await page.guarded(upkeep.start_if_owed())
    companion.start()
    page.started()
    # Now that the tree is drawn, the worker can have a core: the first search or import then need not wait for it.
    state.jobs.wake()
    await page.guarded(following.restore())
