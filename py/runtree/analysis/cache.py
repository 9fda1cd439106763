"""Cache breaks: calls that paid in full for a prompt that the provider had already cached."""

from enum import StrEnum
from typing import NamedTuple, Self

from runtree.analysis.cost import estimate
from runtree.model import Event, Run, Usage

# A provider caches in blocks and drops old reasoning, so a small loss is ordinary.
LEAST_LOST_TOKENS = 5_000
LEAST_LOST_SHARE = 0.1
# A prompt that shrinks to less than this, with no compaction, belongs to another conversation.
LEAST_KEPT_SHARE = 0.5
SHORT_LIFE_MS = 5 * 60_000
LONG_LIFE_MS = 60 * 60_000


class ModelCall(NamedTuple):
    """The parts of a model call that show a cache break. It is small enough for a run record to keep."""

    model: str
    usage: Usage
    started_at: float | None = None
    ended_at: float | None = None

    @classmethod
    def of(cls, event: Event, run: Run) -> Self:
        return cls(event.name or run.model, event.usage or Usage(), event.started_at, event.ended_at)


class Cause(StrEnum):
    COMPACTION = "compaction"
    MODEL = "model"
    IDLE = "idle"
    UNKNOWN = "unknown"


class CacheBreak(NamedTuple):
    cause: Cause  # the likely one
    missed: int  # all the input that the cache did not serve
    lost: int  # the part of that which the cache had held
    idle_ms: float | None
    extra: float | None  # dollars at list prices, beyond those of reading what was lost


def cache_break(before: ModelCall, after: ModelCall, *, compacted: bool = False) -> CacheBreak | None:
    """The cache break between two successive calls of one conversation, if any.

    `compacted` says that a compaction came between them.
    """
    lost = lost_tokens(before.usage, after.usage)
    size = after.usage.context or 0
    if not lost or (not compacted and size < (before.usage.context or 0) * LEAST_KEPT_SHARE):
        return None

    last_used = before.ended_at or before.started_at
    idle = max(after.started_at - last_used, 0) if after.started_at and last_used else None
    life = LONG_LIFE_MS if before.usage.cache_write_1h or after.usage.cache_write_1h else SHORT_LIFE_MS
    causes = {
        Cause.COMPACTION: compacted,
        Cause.MODEL: before.model != after.model,
        Cause.IDLE: idle is not None and idle > life,
    }
    cause = next((cause for cause, applies in causes.items() if applies), Cause.UNKNOWN)
    return CacheBreak(cause, size - (after.usage.cache_read or 0), lost, idle, _extra(after, lost))


def lost_tokens(before: Usage, after: Usage) -> int:
    """The tokens that the first call had in the cache and the second did not read from it. 0 if they are few."""
    if after.cache_read is None and after.cache_write is None:
        return 0
    held = min((before.cache_read or 0) + (before.cache_write or 0), after.context or 0)
    lost = held - (after.cache_read or 0)
    return lost if lost >= LEAST_LOST_TOKENS and lost >= held * LEAST_LOST_SHARE else 0


def _extra(call: ModelCall, lost: int) -> float | None:
    usage = call.usage
    rewritten = min(usage.cache_write or 0, lost)
    unbroken = usage._replace(
        input=(usage.input or 0) - (lost - rewritten),
        cache_read=(usage.cache_read or 0) + lost,
        cache_write=(usage.cache_write or 0) - rewritten,
    )
    paid, due = (estimate(call.model, each, call.started_at) for each in (usage, unbroken))
    return None if paid is None or due is None else paid - due
