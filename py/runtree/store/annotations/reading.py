"""Reading annotations: all of them, those on some runs, and the runs that they are on."""

from collections.abc import Callable, Iterable, Sequence

from runtree.analysis.annotations import Notebook
from runtree.model import Run
from runtree.model.annotation import About, Anchor, Annotation
from runtree.store import codec, keys
from runtree.store.annotations import rows
from runtree.store.database import Database
from runtree.store.keys import Index
from runtree.store.runs import Runs


async def notebook(database: Database) -> Notebook:
    return Notebook(await rows.every(database))


class AnnotatedRuns(Runs):
    """Queries over runs for display: each comes with its `annotations`, as they were at the last `reload`."""

    def __init__(self, database: Database, decode: Callable[[str, bytes], Run] = codec.decode_run) -> None:
        super().__init__(database, decode)
        self.notebook = Notebook()

    async def reload(self) -> "AnnotatedRuns":
        self.notebook = await notebook(self._database)
        return self

    async def get(self, run_keys: Iterable[str]) -> list[Run]:
        return self.notebook.onto(await super().get(run_keys))

    async def having(self, is_wanted: Callable[[Annotation], bool]) -> list[Run]:
        """The runs with such an annotation on themselves, an event or their session. Newest first."""
        anchors = [entry.anchor for entry in self.notebook.entries if is_wanted(entry.annotation)]
        copies = await copies_of(self, [anchor for anchor in anchors if anchor.about is not About.SESSION])
        found = {run.key: run for run in await self.get({key for each in copies for key in each})}
        for anchor in anchors:
            if anchor.about is About.SESSION and anchor.session is not None:
                found |= {run.key: run for run in await self.of_session(anchor.session)}
        return [found[key] for key in sorted(found)]


async def copies_of(stored: Runs, anchors: Sequence[Anchor], index: Index = Index.IDENTITY) -> list[list[str]]:
    """For each anchor, the keys of the runs that have its identity. Copies that conflict share their annotations."""
    return await stored.lookup_all(index, [keys.identity_of(anchor) for anchor in anchors])
