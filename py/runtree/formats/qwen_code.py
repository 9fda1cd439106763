"""Chat recordings of Qwen Code: Claude Code's envelope around Gemini's parts. See docs/formats/qwen-code.md."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from runtree.formats import builder, gemini_parts
from runtree.formats.builder import About, Compaction, End, Entry, Failure, Item, Note, Prompt, Reader, Response, Thread
from runtree.formats.format import resumed_by
from runtree.formats.gemini_parts import Record, call_of, fields_in, images_in, parts_of, result_of, text_in
from runtree.formats.limits import load_json
from runtree.formats.location import Home, Location
from runtree.formats.setups import settings_in
from runtree.formats.source import Source
from runtree.formats.usage import Counts, UsageRule
from runtree.formats.values import as_count, as_dict, as_id, as_list, as_text, as_time
from runtree.model import Recording, Setup, Status

_TOKENS = UsageRule(
    "promptTokenCount",
    "candidatesTokenCount",
    "cachedContentTokenCount",
    reads_in_input=True,
    further_output="thoughtsTokenCount",
)
_META_FIELDS = ("toolUseId", "parentAgentId", "agentType")
_LOCATION = Location(
    homes=(Home("~/.qwen/projects"),),
    traces=("chats/*.jsonl", "subagents/*/agent-*.jsonl"),
    side_files=("subagents/*/agent-*.meta.json",),
)


def recognises(source: Source) -> bool:
    return any(
        record.keys() >= {"uuid", "sessionId"}
        and ("systemPayload" in record or "parts" in as_dict(record.get("message")))
        and "content" not in as_dict(record.get("message"))
        for record in source.opening
    )


def read(source: Source) -> Iterator[Recording]:
    first, stem = source.opening[0], PurePosixPath(source.path).name.partition(".jsonl")[0]
    thread = Thread(as_id(first.get("sessionId")) or stem, project=as_text(first.get("cwd")))
    if first.get("isSidechain") and (agent := as_id(first.get("agentId"))):
        name = f"{stem}.meta.json"
        meta = _meta(source, name)
        parent = as_id(meta.get("parentAgentId"))
        thread = thread._replace(
            id=f"{thread.id}.{agent}",
            session=thread.id,
            parent=f"{thread.id}.{parent}" if parent else thread.id,
            call=as_id(meta.get("toolUseId")),
            agent=as_text(first.get("agentName") or meta.get("agentType")) or "subagent",
            side_lines=[builder.side_line(name, meta)] if meta else [],
        )
    return READER.read_lines(source, thread)


def decode(record: Record) -> Entry:
    if "sideFile" in record:
        return Entry([builder.mark("subagent")])
    uuid = as_id(record.get("uuid"))
    entry = Entry(_items(record), record.get("timestamp"), uuid, is_copy=bool(record.get("forkedFrom")))
    entry.key = uuid and f"qwen:{uuid}"
    if "parentUuid" in record:
        entry.parent = as_id(record["parentUuid"]) or builder.ROOT
    return entry


def time_response(entry: Entry, record: Record, state: dict[str, Any]) -> None:
    """Give a response its start, from the telemetry before it, which alone says how long it took."""
    event, first = _telemetry(record), entry.items[0]
    if event.get("event.name") == "qwen-code.api_response":
        ended, took = as_time(entry.time), as_count(event.get("duration_ms"))
        state["asked"] = as_time(ended - took) if ended and took is not None else None
    elif isinstance(first, Response | Prompt):
        asked = state.pop("asked", None)
        first.started = asked if isinstance(first, Response) else None


def _meta(source: Source, name: str) -> Record:
    try:
        fields = as_dict(load_json(source.sibling(name) or b"{}"))
    except ValueError as error:
        source.problems.append(f"{name}: {error}")
        return {}
    return settings_in(fields, *_META_FIELDS)


def _items(record: Record) -> list[Item]:
    kind, subtype = as_text(record.get("type")), as_text(record.get("subtype"))
    parts = parts_of(as_dict(record.get("message")).get("parts"))
    if kind == "user" and subtype in ("", "mid_turn_user_message"):
        return [Prompt(text_in(parts), blocks=images_in(parts), begins_run=not subtype)]
    if kind == "user":
        return [Note(text_in(parts), name=subtype)]
    if kind == "assistant":
        return _assistant(record, parts)
    if kind == "tool_result":
        outcome = as_dict(record.get("toolCallResult"))
        result = result_of(parts, outcome)
        result.id = result.id or as_id(outcome.get("callId"))
        is_stopped = result.status is Status.INTERRUPTED
        return [result, End(name="cancelled", status=Status.INTERRUPTED)] if is_stopped else [result]
    return [_system(subtype, record) if kind == "system" else builder.unknown(kind or "record")]


def _assistant(record: Record, parts: list[Record]) -> list[Item]:
    calls = list(map(call_of, fields_in(parts, "functionCall")))
    usage = as_dict(record.get("usageMetadata"))
    response = Response(text_in(parts), name=as_text(record.get("model")), thinking=text_in(parts, thought=True))
    response.counts = _counts(usage)
    # A subagent's tool calls have records of their own, after that of the response.
    response.continues = bool(record.get("isSidechain") and calls and not usage)
    return [*calls] if response.continues and not (response.text or response.thinking) else [response, *calls]


def _counts(usage: Record) -> Counts:
    """A call's token counts.

    Whether the candidates include the reasoning depends on the provider. The total always includes it, once.
    """
    prompt, total = as_count(usage.get("promptTokenCount")), as_count(usage.get("totalTokenCount"))
    if prompt is not None and total is not None and total > prompt:
        usage = usage | {"candidatesTokenCount": total - prompt, "thoughtsTokenCount": 0}
    return _TOKENS.read(usage)


def _system(subtype: str, record: Record) -> Item:
    payload, event = as_dict(record.get("systemPayload")), _telemetry(record)
    if subtype == "chat_compression":
        info, history = as_dict(payload.get("info")), as_list(payload.get("compressedHistory"))
        summary = text_in(parts_of(as_dict(history[0]).get("parts"))) if history else ""
        before, after = as_count(info.get("originalTokenCount")), as_count(info.get("newTokenCount"))
        return Compaction(summary, tokens_before=before, tokens_after=after)
    if subtype == "custom_title":
        return About(name=subtype, session_title=as_text(payload.get("customTitle")))
    if event.get("event.name") == "qwen-code.api_error":
        return Failure(as_text(event.get("error_message") or event.get("error")))
    return builder.mark(subtype or "system", as_text(event.get("event.name")))


def _telemetry(record: Record) -> Record:
    """A record's telemetry event. It is empty for a subagent's, which is written in its parent's file."""
    event = as_dict(as_dict(record.get("systemPayload")).get("uiEvent"))
    return {} if event.get("subagent_name") else event


READER = Reader("qwen-code", decode, gemini_parts.TOOLS, revise=time_response)
FORMAT = READER.format(
    "Qwen Code",
    recognises,
    read,
    resume=resumed_by("qwen", "--resume"),
    location=_LOCATION,
    incidentals=gemini_parts.INCIDENTALS,
    setup=lambda record: Setup(settings=settings_in(record, "version")),
)
