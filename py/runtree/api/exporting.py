"""Runs, made ready for a writer."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from runtree.api.blocking_store import BlockingStore
from runtree.api.errors import RuntreeError
from runtree.model import FullRun, Run
from runtree.store.reading import full_runs
from runtree.views.export.preparation import Masked, prepare
from runtree.views.export.targets import TARGETS, Options, Target


class Prepared(NamedTuple):
    runs: list[FullRun]
    masked: list[Masked]


def target_named(name: str) -> Target:
    if name not in TARGETS:
        raise RuntreeError(f"{name}: no such format; choose from {', '.join(TARGETS)}")
    return TARGETS[name]


def refused(target: Target, chosen: Mapping[str, bool | None]) -> tuple[str, str] | None:
    """The first choice that cannot be obeyed, and why. Whoever asks for masking must not get a file without it."""
    options = target.options(**chosen)
    for name, value in chosen.items():
        if name not in Options._fields:
            return name, f"is no option; choose from {', '.join(Options._fields)}"
        if value is not None and value != getattr(options, name):
            fitting = ", ".join(each.name for each in TARGETS.values() if name in each.choices)
            return name, f"does not apply to {target.name}; it applies to {fitting}"
    return None


def prepared(
    store: BlockingStore,
    runs: Sequence[Run],
    options: Options,
    on_progress: Callable[[str, int, int], None] = lambda *_: None,
) -> Prepared:
    async def report(stage: str, done: int, total: int) -> None:
        on_progress(stage, done, total)

    stored = store.wait(full_runs(store.database, runs, with_content=options.content))
    return Prepared(*store.wait(prepare(stored, options, report)))
