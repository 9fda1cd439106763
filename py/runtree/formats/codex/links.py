"""The keys by which a run finds its relatives in other files."""

from runtree.formats.codex.memory import Memory
from runtree.formats.codex.thread import RolloutThread
from runtree.formats.codex.tools import ToolExchange
from runtree.formats.codex.turns import TurnLines
from runtree.formats.values import as_count
from runtree.model import Links, Offer


def links_of(
    run_id: str, thread: RolloutThread, turn: TurnLines, spawns: dict[str, ToolExchange], memory: Memory
) -> Links:
    """A turn's link keys. `spawns` is by event id, and `memory` is of the turns before this one."""
    is_first_own = not turn.copied and not memory.own_turns
    return Links(
        session=thread.session,
        id=run_id,
        offers=() if turn.copied else _offers(run_id, thread, turn, spawns),
        wants=_wants(thread),
        orphan_of=thread.parent,
        completed_by=f"the file rollout-…-{thread.parent}.jsonl" if thread.parent else "",
        forks=_forks(thread, memory) if is_first_own else (),
        copy_rank=_copy_rank(thread),
    )


def _copy_rank(thread: RolloutThread) -> int:
    """0 for an original, 1 for a fork of it, and 2 for any later fork."""
    if thread.family == thread.id:
        return 0
    return 1 if thread.family == thread.origin else 2


def _spawn_key(parent: str, child: str) -> str:
    # With the parent in the key, a spawn that was copied into another thread cannot claim the child.
    return f"codex:spawn:{parent}:{child}"


def _thread_key(thread_id: str) -> str:
    return f"codex:thread:{thread_id}"


def _place_key(rollout: str, place: str | int | None) -> str:
    """The key of a point in a file: the end of a turn, given by the turn's id or by the ordinal that comes next."""
    return f"codex:after:{rollout}:{place}"


def _offers(run_id: str, thread: RolloutThread, turn: TurnLines, spawns: dict[str, ToolExchange]) -> list[Offer]:
    offers = [Offer(_thread_key(thread.id)), Offer(_place_key(thread.rollout, run_id))]
    ordinals = (as_count(line.record.get("ordinal")) for line in turn.lines[-1 if turn.end is None else turn.end :])
    offers += [Offer(_place_key(thread.rollout, ordinal + 1)) for ordinal in ordinals if ordinal is not None]
    for event_id, call in spawns.items():
        offers += [Offer(_spawn_key(thread.id, name), event_id) for name in (call.child, call.child_path) if name]
    return offers


def _wants(thread: RolloutThread) -> list[str]:
    if thread.parent is None:
        return []
    spawns = [_spawn_key(thread.parent, name) for name in (thread.id, thread.agent_path) if name]
    return [*spawns, _thread_key(thread.parent)]


def _forks(thread: RolloutThread, memory: Memory) -> list[str]:
    if thread.parent or thread.is_revert:
        return []
    if thread.base:
        return [_place_key(*thread.base), _thread_key(thread.origin or thread.base.rollout)]
    if thread.origin is None:
        return []
    return [*(_place_key(thread.origin, past.id) for past in memory.branch[-1:]), _thread_key(thread.origin)]
