"""ATIF files, put together again from stored runs."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence

from runtree.formats.atif.content import Data
from runtree.formats.atif.links import is_embedded_key
from runtree.formats.reassembly import Kept, Original, grouped
from runtree.formats.values import as_record
from runtree.model import Run


def reassemble(session: Sequence[Kept]) -> Iterator[Original]:
    """The files of a session's runs.

    An embedded trajectory takes its session from its parent, so one whose parent was deleted is in no file.
    """
    for runs in grouped(session, lambda run: run.path):
        ids = {kept.run.id for kept in runs}
        children: dict[str | None, dict[str, Kept]] = defaultdict(dict)  # by their parent's id, and their identity
        for kept in sorted(runs, key=lambda kept: kept.is_outdated):
            if _is_embedded(kept.run, ids):
                children[kept.run.parent_id][kept.run.identity] = kept
        yield from (_original(kept, dict(children)) for kept in runs if not _is_embedded(kept.run, ids))


def _is_embedded(run: Run, ids: set[str | None]) -> bool:
    if run.links:
        return any(map(is_embedded_key, run.links.wants))
    # Our own export states each run's parent, and has no links.
    return run.parent_id is not None and run.parent_id != run.id and run.parent_id in ids


def _original(top: Kept, children: dict[str | None, dict[str, Kept]]) -> Original:
    document = _trajectory(top)
    family = [(top, document)]
    for parent, trajectory in family:
        if embedded := [(child, _trajectory(child)) for child in children.pop(parent.run.id, {}).values()]:
            trajectory["subagent_trajectories"] = [each for _, each in embedded]
            family += embedded
    return Original([kept for kept, _ in family], [as_record(document)])


def _trajectory(kept: Kept) -> Data:
    header, *steps = map(json.loads, kept.records())
    return {**header, "steps": steps}
