"""The library's store, for tests that add to it and delete from it, and look at what it holds as stored."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from runtree import api
from runtree.api.blocking_store import BlockingStore
from runtree.api.waiting import wait
from runtree.cli import stats, tree
from runtree.cli.inputs import files_at
from runtree.store import reading
from runtree.store.bodies import Bodies
from runtree.store.deletion import delete_runs
from runtree.store.importer import Importer
from runtree.store.sqlite import ScratchDatabase


def aside(work):
    """What `work()` returns in a thread of its own. Browser tests need this: Playwright holds their event loop."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work).result()


class Library:
    def __init__(self, *paths):
        self.database = ScratchDatabase()
        self.report = None
        if paths:
            self.add(*paths)

    def add(self, *paths):
        """One import of these files and folders."""
        return self.add_files(files_at(map(Path, paths)))

    def add_files(self, files, beside=(), **options):
        self.report = wait(Importer(self.database, **options).run(files, beside))
        return self.report

    def delete(self, *runs):
        wait(delete_runs(self.database, runs))

    def loaded(self):
        """What `runtree.load` would give for the store as it is now."""
        return api.Library(BlockingStore(self.database))

    def everything(self):
        return BlockingStore(self.database).everything

    def runs(self):
        """In display order."""
        return list(self.everything().runs)

    def run(self, run_id):
        [run] = [run for run in self.runs() if run.id == run_id]
        return run

    def outline(self, run):
        return wait(Bodies(self.database).outline(run))

    def content(self, run, event):
        return wait(Bodies(self.database).contents(run, [event]))[0]

    def family(self, run):
        store = BlockingStore(self.database)
        return store.family(store.with_descendants(run))

    def full_runs(self, runs=None):
        return wait(reading.full_runs(self.database, self.runs() if runs is None else runs))

    def tree(self):
        """The shape of what `runtree tree --json` lists."""
        shape = ("id", "session", "parent", "lineage", "depth")
        return [{key: run[key] for key in shape} for run in tree.as_json(self.everything())["runs"]]

    def stats(self):
        """What `runtree stats --json` prints."""
        return stats.as_json(self.everything())

    def counts(self):
        """The runs, calls and tokens of its total."""
        total = self.stats()["total"]
        names = ("runs", "modelCalls", "toolCalls", "input", "output", "cacheRead", "cacheWrite", "usageUnknown")
        return {name: total[name] for name in names}
