"""A trajectory's steps, as the builder's items."""

from runtree.formats.atif import harbor
from runtree.formats.atif.content import Data, Exchange, exchanges, result_content, step_content
from runtree.formats.builder import Call, Compaction, Entry, Item, Note, Prompt, Response, Result
from runtree.formats.usage import ANTHROPIC, Counts, UsageRule, anthropic_tier
from runtree.formats.values import as_count, as_dict, as_text
from runtree.model import Flag, Kind, Status, Usage


def entry_of(step: Data, position: int, previous: str, agent: Data) -> Entry:
    """Decode one step.

    `previous` is the id of the entry before it. An item's id tells its place, which is how its content is found.
    """
    message = _message(step, f"s{position}", agent)
    items = [message]
    for place, exchange in enumerate(exchanges(step)):
        if not isinstance(message, Compaction) or exchange.call or exchange.references:
            items += _exchange(exchange, f"{message.id}.{place}", message.id)
    return Entry(items, step.get("timestamp"), message.id, previous, is_copy=step.get("is_copied_context") is True)


def references_in(step: Data, position: int) -> list[tuple[Data, str]]:
    """A step's references to subagents, each with the id of the event that makes it."""
    found = enumerate(exchanges(step))
    return [(reference, f"s{position}.{place}") for place, exchange in found for reference in exchange.references]


def further_calls(step: Data) -> int:
    """How many model calls a step stands for beyond the first."""
    is_own_call = _kind(step) is Kind.MODEL and step.get("is_copied_context") is not True
    return (as_count(step.get("llm_call_count")) or 1) - 1 if is_own_call else 0


def usage_of(metrics: Data, agent: Data, prefix: str = "") -> Usage | None:
    """The usage in a step's metrics.

    `prompt_tokens` includes what was read from the cache and, for most agents, what was written to it.
    """
    extra = as_dict(metrics.get("extra"))
    writes = harbor.place_of_cache_writes(extra, prefix)
    rule = UsageRule(
        f"{prefix}prompt_tokens",
        f"{prefix}completion_tokens",
        f"{prefix}cached_tokens",
        writes,
        reads_in_input=True,
        writes_in_input=bool(writes) and not harbor.keeps_writes_apart(agent, extra),
        further_output="extra.reasoning_tokens" if harbor.keeps_reasoning_apart(agent, metrics) else "",
        cache_write_1h=f"extra.{ANTHROPIC.cache_write_1h}",
        cost=f"{prefix}cost_usd",
    )
    return rule.read(metrics, anthropic_tier(extra)).usage


def _message(step: Data, event_id: str, agent: Data) -> Item:
    kind, speaker = _kind(step), as_text(step.get("source"))
    blocks = step_content(kind, step)
    if kind is Kind.MODEL:
        counts = Counts(usage_of(as_dict(step.get("metrics")), agent))
        return Response(id=event_id, name=as_text(step.get("model_name")), blocks=blocks, counts=counts)
    if kind is Kind.PROMPT:
        return Prompt(id=event_id, blocks=blocks)
    if kind is Kind.COMPACTION:
        return Compaction(id=event_id, name=speaker, blocks=blocks)
    return Note(id=event_id, name=speaker, blocks=blocks, kind=kind, is_step=speaker == "agent")


def _exchange(exchange: Exchange, event_id: str, owner: str | None) -> list[Item]:
    blocks = result_content(exchange)
    status = Status.FAILED if exchange.has_failed else Status.DONE
    if exchange.call:
        name, arguments = as_text(exchange.call.get("function_name")) or "tool", exchange.call.get("arguments")
        call = Call(id=event_id, name=name, arguments=arguments, within=owner)
    elif exchange.references:
        named = None if blocks else exchange.references
        call = Call(id=event_id, name="subagent", arguments=named, within=owner, flags=Flag.UNCOUNTED)
    else:
        return [Note(id=event_id, name="observation", blocks=blocks, within=owner, status=status)]
    call.child = event_id if exchange.references else None  # the references have keys of their own
    is_answered = exchange.results or exchange.has_failed
    return [call, Result(id=event_id, blocks=blocks, status=status)] if is_answered else [call]


def _kind(step: Data) -> Kind:
    speaker = step.get("source")
    if speaker == "user":
        return Kind.PROMPT
    if speaker == "agent":
        return Kind.NOTE if as_count(step.get("llm_call_count")) == 0 else Kind.MODEL
    change = as_dict(as_dict(step.get("extra")).get("context_management"))
    if change.get("boundary", change.get("type")) in ("replace", "truncate", "compaction"):
        return Kind.COMPACTION
    return Kind.NOTE if speaker == "system" else Kind.UNKNOWN
