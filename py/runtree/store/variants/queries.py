"""Answering a question about variants."""

from collections.abc import Callable

from runtree.analysis.variants import splits
from runtree.analysis.variants.answers import Answer, Member, Question, VariantRow
from runtree.analysis.variants.grouping import Variant
from runtree.model import Run
from runtree.store.annotations.reading import AnnotatedRuns
from runtree.store.database import Database, StoreError
from runtree.store.runs import Runs
from runtree.store.variants import gathering
from runtree.store.variants.reading import PathReader, Tell

Offset = Callable[[float], float]  # of the time zone from UTC, in milliseconds, at a time


async def ask(
    database: Database, question: Question, offset_ms: Offset = lambda _: 0, tell: Tell = lambda *_: None
) -> Answer:
    stored = await AnnotatedRuns(database).reload()
    asker = await gathering.opening_of(stored, await named(stored, question.task_of)) if question.task_of else None
    wanted = question.wanted
    among, attempts, is_cut = await (
        gathering.by_task(stored, asker, wanted, question.most_runs) if asker else gathering.by_filter(stored, wanted)
    )
    reader = PathReader(database, among, by_arguments=question.by_arguments)
    await reader.read(attempts, tell)
    if asker:
        attempts = await reader.with_task_of(asker, attempts)
    variants = await reader.variants(attempts)
    found = await describe(reader, variants, question, offset_ms, asker)
    found.unread, found.is_cut = len(attempts) - found.attempts, is_cut
    return found


async def describe(
    reader: PathReader, variants: list[Variant], question: Question, offset_ms: Offset, asker: Run | None = None
) -> Answer:
    """The answer for these variants. Only those that are shown are compared."""
    attempts = [attempt for variant in variants for attempt in variant.attempts]
    split = question.split
    key = asker.key if asker else ""
    values = {each.first.key: splits.values_of(each, split, offset_ms) for each in attempts} if split else {}
    sides = splits.sides_of(variants, values, are_days=split == splits.DAY) if split else []
    # The asker's variant is shown wherever it ranks.
    shown = [variant for at, variant in enumerate(variants) if at < question.most or variant.holding(key)]
    examples = [variant.holding(key) or variant.attempts[-1] for variant in shown]
    rows = []
    for variant, example in zip(shown, examples, strict=True):
        sketch, difference = await reader.contrast(examples[0], example)
        listed = variant.attempts[::-1][: question.most_members] if variant.path == question.opened else []
        row = VariantRow(
            variant.path,
            len(variant.attempts),
            variant.outcomes,
            variant.scores,
            variant.mean_score,
            variant.median_cost,
            variant.median_time,
            example.first.key,
            sketch,
            difference,
            on_sides=[splits.count_on(side, variant.attempts, values) for side in sides],
            has_asker=example.holds(key),
            members=list(map(Member.of, listed)),
        )
        rows.append(row)
    return Answer(
        title=asker.title if asker else "",
        attempts=len(attempts),
        are_conversations=any(len(each.turns) > 1 for each in attempts),
        variants=len(variants),
        rows=rows,
        sides=sides,
        splits=splits.splits_among(attempts),
    )


async def named(stored: Runs, name: str) -> Run:
    """The run with this key, or else with this id."""
    key = await stored.named("", name) or await stored.named(name, "")
    if found := await stored.get([key] if key else []):
        return found[0]
    raise StoreError(f"Run {name} is not stored. It was deleted, or has not been imported.")
