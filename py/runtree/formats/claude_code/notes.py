"""Events for the records that are neither calls nor results."""

from runtree.formats.claude_code.records import (
    Record,
    Voice,
    as_typed,
    attachment_text,
    is_bookkeeping,
    system_text,
    text_in,
    text_of,
)
from runtree.formats.outline import digest, leaves, one_line, rate_limit_flag
from runtree.formats.values import as_count, as_dict, as_number, as_text
from runtree.model import Event, Flag, Kind, Status

TYPED_MID_RUN = "typed mid-run"
_QUIET_SYSTEM = ("turn_duration", "stop_hook_summary", "bridge_status")
_QUIET_ATTACHMENTS = ("hook_success", "task_reminder", "todo_reminder", "total_tokens_reminder", "command_permissions")


def describe(event: Event, record: Record, voice: Voice | None) -> str:
    """Fill in an event from its one record, and return its text."""
    kind = as_text(record.get("type"))
    if voice:
        return _message(event, text_of(record), voice)
    if kind == "attachment":
        return _attachment(event, as_dict(record.get("attachment")))
    if kind == "system":
        return _system(event, record)
    if kind == "assistant":
        return _synthetic(event, record)
    event.name = kind or "record"
    if is_bookkeeping(record):
        event.kind = Kind.MARK
        event.preview = one_line(as_text(record.get("customTitle") or record.get("aiTitle") or record.get("summary")))
        return ""
    event.kind = Kind.UNKNOWN
    return "\n".join(leaves(record))


def _message(event: Event, text: str, voice: Voice) -> str:
    event.name, event.preview = voice.value, one_line(as_typed(text))
    event.size, event.digest = len(text), digest(text)
    if voice is Voice.PROMPT:
        event.kind = Kind.PROMPT
    elif voice is Voice.INTERRUPTION:
        event.status = Status.INTERRUPTED
    return text


def _attachment(event: Event, attachment: Record) -> str:
    kind = as_text(attachment.get("type"))
    if kind == "queued_command":
        typed = attachment.get("commandMode", "prompt") == "prompt"
        text = _message(event, text_in(attachment.get("prompt")), Voice.PROMPT if typed else Voice.NOTIFICATION)
        event.name = TYPED_MID_RUN if typed else event.name
        return text
    text = attachment_text(attachment)
    event.name, event.preview, event.size = kind or "attachment", one_line(text), len(text)
    if kind in _QUIET_ATTACHMENTS:
        event.kind = Kind.MARK
    elif kind == "max_turns_reached":
        event.kind, event.status, event.error = Kind.ERROR, Status.FAILED, "The limit on turns was reached"
        event.flags |= Flag.LIMIT_REACHED
    return text


def _system(event: Event, record: Record) -> str:
    text = system_text(record)
    event.name, event.preview = as_text(record.get("subtype")) or "system", one_line(text)
    if event.name in _QUIET_SYSTEM:
        event.kind = Kind.MARK
    elif event.name == "api_error":
        event.error = event.preview
        event.flags |= Flag.RETRY | rate_limit_flag(text)
        if attempt := as_count(record.get("retryAttempt")):
            event.preview = one_line(f"Retry {attempt}: {text}")
    elif event.name == "compact_boundary":
        metadata = as_dict(record.get("compactMetadata"))
        event.kind, event.name = Kind.COMPACTION, f"{as_text(metadata.get('trigger'))} compaction".strip()
        event.tokens_before = as_count(metadata.get("preTokens"))
        event.tokens_after = as_count(metadata.get("postTokens"))
        duration = as_number(metadata.get("durationMs"))
        if event.ended_at and duration and 0 < duration < event.ended_at:
            event.started_at = event.ended_at - duration
    elif not text:
        event.kind = Kind.MARK
    return text


def _synthetic(event: Event, record: Record) -> str:
    """Fill in the event of a message that the CLI wrote in the model's name, and return its text."""
    text = text_of(record)
    event.name, event.preview = "synthetic", one_line(text)
    if record.get("isApiErrorMessage"):
        event.kind, event.name, event.status = Kind.ERROR, "API error", Status.FAILED
        event.error = event.preview or event.name
        event.flags |= rate_limit_flag(f"{as_text(record.get('error'))} {text}")
    return text
