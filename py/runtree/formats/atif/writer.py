"""Runs of any format as one ATIF document, with each child embedded in its parent."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from runtree.formats import carried
from runtree.formats.atif.content import Data
from runtree.formats.atif.steps import metrics_of, steps_of
from runtree.formats.values import as_record
from runtree.model import FullRun, Lineage

VERSION = "ATIF-v1.8"
# Parsers and validators recurse. Deeper runs are embedded at this depth, and name their true parent in `extra`.
DEEPEST = 32


@dataclass
class _Branch:
    full: FullRun
    id: str  # unique in the document, which a run's own need not be
    depth: int = 0
    children: list["_Branch"] = field(default_factory=list)

    @property
    def reference(self) -> Data:
        return _known(trajectory_id=self.id, session_id=self.full.run.session)


def write(runs: Sequence[FullRun]) -> Iterator[bytes]:
    roots = _roots(carried.settled(runs))
    yield from _trajectory(roots[0]) if len(roots) == 1 else _embedding(_container(roots), roots)
    yield b"\n"


def _roots(runs: Sequence[FullRun]) -> list[_Branch]:
    roots: list[_Branch] = []
    homes: dict[str, _Branch] = {}  # where the children of each run go, by its key
    ids: set[str] = set()
    for number, full in enumerate(runs, 1):
        branch = _Branch(full, full.run.id or "run")
        while branch.id in ids:
            branch.id += f"#{number}"
        ids.add(branch.id)
        home = homes.get(full.parent.key) if full.parent and full.lineage is Lineage.ATTACHED else None
        branch.depth = home.depth + 1 if home else 0
        (home.children if home else roots).append(branch)
        homes[full.run.key] = home if home and branch.depth == DEEPEST else branch
    return roots


def _container(roots: list[_Branch]) -> Data:
    """A trajectory that holds several top-level runs, since a document is one trajectory."""
    sessions = {root.full.run.session for root in roots}
    results = [{"subagent_trajectory_ref": [root.reference]} for root in roots]
    message = "Each run of this export is embedded as a trajectory of its own."
    return _known(
        schema_version=VERSION,
        session_id=sessions.pop() if len(sessions) == 1 else None,
        agent={"name": "runtree", "version": "unknown"},
        steps=[{"step_id": 1, "source": "system", "message": message, "observation": {"results": results}}],
        extra={carried.KEY: {"container": True}},
    )


def _trajectory(branch: _Branch) -> Iterator[bytes]:
    run = branch.full.run
    launched: dict[str | None, list[Data]] = defaultdict(list)
    for child in branch.children:
        if child.full.run.parent_id == run.id:
            launched[child.full.run.spawn_event].append(child.reference)
    steps, unlisted = steps_of(branch.full, launched)
    fields = _known(
        schema_version=VERSION,
        **branch.reference,
        agent=_known(name=run.agent or run.source, version="unknown", model_name=run.model or None),
        steps=steps,
        final_metrics={**metrics_of(run.totals.usage, "total_"), "total_steps": len(steps)},
        extra={carried.KEY: carried.of_run(run) | {carried.UNLISTED: unlisted}},
    )
    return _embedding(fields, branch.children)


def _embedding(fields: Data, children: list[_Branch]) -> Iterator[bytes]:
    yield as_record(fields)[:-1]
    for number, child in enumerate(children):
        yield b",\n" if number else b',"subagent_trajectories":[\n'
        yield from _trajectory(child)
    yield b"]}" if children else b"}"


def _known(**fields: object) -> Data:
    return {name: value for name, value in fields.items() if value is not None}
