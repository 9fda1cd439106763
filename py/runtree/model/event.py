"""One row of a run's outline."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Final, NamedTuple

from runtree.model.meaning import Action


class Status(StrEnum):
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    INTERRUPTED = "interrupted"
    UNKNOWN = "unknown"


class Kind(StrEnum):
    PROMPT = "prompt"  # what a person, or the launching agent, said
    MODEL = "model"  # one request and its answer, however many records hold them
    TOOL = "tool"  # one call and its result
    SPAWN = "spawn"  # a tool call that launches a child run
    SPAN = "span"  # other timed work
    COMPACTION = "compaction"  # history rewritten
    ERROR = "error"
    IMAGE = "image"
    NOTE = "note"  # worth a row, but no work: injected context, a local command, a retry
    MARK = "mark"  # bookkeeping, shown only on request
    UNKNOWN = "unknown"  # a record that the reader has no rule for


class Flag:
    """Bits of `Event.flags`. Plain integers, because enum.Flag is too slow to test on every row."""

    TIME_INFERRED: Final = 1 << 0
    SPAN_PARENT_INFERRED: Final = 1 << 1
    HISTORY_PARENT_INFERRED: Final = 1 << 2
    COPIED: Final = 1 << 3  # the source says that this repeats another session's work
    INHERITED: Final = 1 << 4  # counted elsewhere; set by linking, never by a reader
    UNCOUNTED: Final = 1 << 5  # shaped like a call, but not one to count: never answered, or a wrapper
    USAGE_REPEATED: Final = 1 << 6  # its usage was left out, because another event reports the same
    OUTPUT_LOWER_BOUND: Final = 1 << 7  # the final output count was never written
    TRUNCATED: Final = 1 << 8  # the source cut its content
    RETRY: Final = 1 << 9
    RATE_LIMITED: Final = 1 << 10
    LIMIT_REACHED: Final = 1 << 11  # a step, time or cost limit stopped the run here
    REPAIRED: Final = 1 << 12  # written afterwards, to close a run that had died
    PARENT_ABSENT: Final = 1 << 13  # the span parent that it names is not there, or closed a cycle
    SIDE_CALL: Final = 1 << 14  # a helper model call outside the conversation, such as vision
    ESTIMATE_LOW: Final = 1 << 15  # a dearer rate that applies to it is unknown; set by pricing, never by a reader
    LAUNCHED_NOTHING: Final = 1 << 16  # a spawn that was refused, or that only resumed an earlier child
    ESTIMATE_HIGH: Final = 1 << 17  # a discount that applies to it is unknown; set by pricing
    SUMMED: Final = 1 << 18  # its usage is that of several calls together, and its name is their model
    AFTER_REWIND: Final = 1 << 19  # written after its run was taken back, so it leads in to the next prompt


# What providers call the tier that has the ordinary price.
STANDARD_TIERS: Final = frozenset({"", "standard", "default", "auto", "on_demand"})


class Usage(NamedTuple):
    """The tokens and cost of one call. `input` leaves out cached tokens; `output` includes reasoning."""

    input: int | None = None
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    cost: float | None = None  # as recorded, in US dollars
    estimate: float | None = None  # from the price table, where no cost was recorded; set on import
    cache_write_1h: int | None = None  # the part of `cache_write` that is kept for an hour, which costs more
    tier: str | None = None  # the source's word for a speed or service tier, such as "fast", "priority" or "flex"

    @property
    def context(self) -> int | None:
        """The size of the whole prompt in tokens, cached or not."""
        if self.input is None and self.cache_read is None and self.cache_write is None:
            return None
        return (self.input or 0) + (self.cache_read or 0) + (self.cache_write or 0)

    @property
    def tokens(self) -> int | None:
        context = self.context
        return self.output if context is None else context + (self.output or 0)


@dataclass(slots=True)
class Event:
    """One thing that happened in a run, without its content. That stays in the source's records until someone looks."""

    id: str  # unique within its thread, and the same each time the file is read
    kind: Kind
    name: str = ""  # the tool, the model, or the source's word for the record
    preview: str = ""  # one telling line
    started_at: float | None = None
    ended_at: float | None = None
    status: Status = Status.DONE
    step: int | None = None  # a model call and the tools that it asked for share a number
    span_parent: str | None = None  # an event of the same run; None is the run itself
    history_parent: str | None = None  # an event of this run, or of the run that it follows
    usage: Usage | None = None
    error: str = ""  # one line on what went wrong
    digest: int = 0  # of a tool's arguments but its labels, or a message's text; equal for equal content
    size: int | None = None  # characters in a tool's result, or in a message
    call_key: str | None = None  # equal on every copy of one call, in any file; None where nothing is ever copied
    flags: int = 0
    records: Sequence[int] = ()  # positions in the run's records
    tokens_before: int | None = None  # of a compaction
    tokens_after: int | None = None
    kept: Sequence[str] = ()  # ids of earlier events that a compaction leaves in the context
    result_digest: int = 0  # of what a tool returned; 0 where that was not recorded. Set on import

    # What a tool call does. Where a script's commands or patches are spans of their own, those say it instead.
    action: Action | None = None
    paths: Sequence[str] = ()  # that it reads, changes or searches in, as the source wrote them
    command: str = ""  # that it runs; a long one is cut, and ends in an ellipsis
    exit_code: int | None = None

    # The builder's: for each of its items, a position in `records` and a place in that record.
    items: Sequence[int] = ()

    @property
    def duration(self) -> float | None:
        if self.started_at is None or self.ended_at is None:
            return None
        return max(self.ended_at - self.started_at, 0)

    @property
    def is_tool_call(self) -> bool:
        return self.kind is Kind.TOOL or self.kind is Kind.SPAWN
