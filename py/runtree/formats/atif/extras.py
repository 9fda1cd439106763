"""What ATIF has no field for. Our exports carry it under `extra.runtree`, and read it back from there."""

from runtree.formats.atif.content import Data
from runtree.formats.meanings import as_exit_code
from runtree.formats.outline import one_line
from runtree.formats.values import as_count, as_dict, as_id, as_list, as_number, as_text, as_time
from runtree.model import Action, Event, Flag, Kind, Run, Status, Totals, Usage

KEY = "runtree"
RUN_IDS = ("id", "parent_id", "parent_session")
RUN_TEXTS = ("status_word", "title", "session_title", "agent", "project")
EVENT_COUNTS = ("step", "size", "digest", "flags", "tokens_before", "tokens_after")
EVENT_TEXTS = ("name", "preview", "error")
TIMES = ("started_at", "ended_at")
FRACTIONS = ("cost", "estimate", "model_ms", "tool_ms")

_ACTIONS = {action.value: action for action in Action}
_KINDS = {kind.value: kind for kind in Kind}
_STATUSES = {status.value: status for status in Status}


def ours(fields: Data) -> Data:
    return as_dict(as_dict(fields.get("extra")).get(KEY))


def of_run(run: Run) -> Data:
    found = _fields(run, *RUN_IDS, *RUN_TEXTS, *TIMES, "source", "status", "task_event", "answer_event")
    return {KEY: found | ({"totals": _fields(run.totals, *Totals._fields)} if run.totals_stated else {})}


def of_event(event: Event, with_usage: bool = True) -> Data:
    found = _fields(event, *EVENT_COUNTS, *EVENT_TEXTS, *TIMES, "id", "kind", "status", "span_parent")
    if event.action:
        found |= _fields(event, "action", "paths", "command", "exit_code")
    if event.flags & Flag.INHERITED:
        found["flags"] = event.flags & ~Flag.INHERITED | Flag.COPIED
    if event.usage and with_usage:
        found["usage"] = _fields(event.usage._replace(estimate=None), *Usage._fields)
    return {KEY: found}


def restore_event(event: Event, extra: Data) -> None:
    event.kind = _KINDS.get(as_text(extra.get("kind")), event.kind)
    event.status = _STATUSES.get(as_text(extra.get("status")), event.status)
    event.started_at, event.ended_at = (as_time(extra.get(name)) for name in TIMES)
    event.name, event.preview, event.error = (one_line(as_text(extra.get(name))) for name in EVENT_TEXTS)
    step, size, digest, flags, before, after = (as_count(extra.get(name)) for name in EVENT_COUNTS)
    event.step, event.size, event.tokens_before, event.tokens_after = step, size, before, after
    event.digest, event.flags = digest or 0, (flags or 0) & ~Flag.INHERITED | Flag.HISTORY_PARENT_INFERRED
    event.action, event.command = _ACTIONS.get(as_text(extra.get("action"))), as_text(extra.get("command"))
    event.paths = [as_text(path) for path in as_list(extra.get("paths"))] or ()
    event.exit_code = as_exit_code(extra.get("exit_code"))
    if "usage" in extra:
        tier = as_text(as_dict(extra["usage"]).get("tier")) or None
        event.usage = Usage()._replace(**_numbers(extra["usage"], Usage._fields) | {"tier": tier})


def restore_run(run: Run, extra: Data, event_ids: dict[str, str]) -> None:
    """`event_ids` gives the id that each exported event has now."""
    run.links = None  # they were settled before the export
    run.id, run.parent_id, run.parent_session = (as_id(extra.get(name)) for name in RUN_IDS)
    run.started_at, run.ended_at = (as_time(extra.get(name)) for name in TIMES)
    run.status = _STATUSES.get(as_text(extra.get("status")), Status.UNKNOWN)
    for name in RUN_TEXTS:
        setattr(run, name, as_text(extra.get(name)))
    run.task_event = event_ids.get(as_text(extra.get("task_event")))
    run.answer_event = event_ids.get(as_text(extra.get("answer_event")))
    if "totals" in extra:
        run.totals, run.totals_stated = Totals()._replace(**_numbers(extra["totals"], Totals._fields)), True


def _fields(holder: object, *names: str) -> Data:
    return {name: value for name in names if (value := getattr(holder, name)) is not None and value != ""}


def _numbers(stored: object, names: tuple[str, ...]) -> Data:
    fields = as_dict(stored)
    numbers = {name: (as_number if name in FRACTIONS else as_count)(fields.get(name)) for name in names}
    return {name: number for name, number in numbers.items() if number is not None}
