"""WebBrain's files, standalone or bundled, as runs."""

import hashlib
import math
import re
from collections.abc import Iterator
from dataclasses import replace

from runtree.formats import carried
from runtree.formats.outline import digest, one_line, searchable
from runtree.formats.source import InputError, Source
from runtree.formats.values import as_count, as_dict, as_id, as_list, as_number, as_record, as_text, as_time, unreadable
from runtree.formats.webbrain.content import content
from runtree.formats.webbrain.events import Outline
from runtree.formats.webbrain.fields import (
    ANSWER,
    ENVELOPE_RECORD,
    FIRST_EVENT_RECORD,
    LIMITS,
    RUN,
    RUN_RECORD,
    TASK,
    Data,
    positive,
    status_of,
)
from runtree.formats.webbrain.marks import RUN_TOTALS, marks
from runtree.formats.webbrain.restore import restored
from runtree.model import Event, Flag, Kind, Recording, Run, Status, Totals

NAME = "webbrain"
SCHEMA = "webbrain-trace/1"
VERSION = 1

_SCHEMAS = re.compile(r"(webbrain|sincetoggle)-trace/")
_SITE = re.compile(r"https?://(?:[^/?#@]*@)?([^/?#]+)")


def recognises(source: Source) -> bool:
    """Whether a file is a WebBrain trace.

    Other versions and renamed forks are too, so that they are refused by name and not passed over.
    """
    return any(_SCHEMAS.match(as_text(file.get("schema"))) for file in source.opening)


def read(source: Source) -> Iterator[Recording]:
    refusals, found = [], False
    for file in source.objects():
        for place, entry, envelope in _entries(file):
            try:
                recording = _recording(entry, envelope, source.problems)
            except InputError as error:
                refusals.append(f"{place}{error}")
            else:
                found = True
                yield recording
    source.problems += refusals if found else refusals[1:]
    if not found:
        raise InputError(refusals[0] if refusals else "the export holds no runs")


def _entries(file: Data) -> Iterator[tuple[str, Data, Data]]:
    """Each run with its events, and all that the file holds around them."""
    schema = as_text(file.get("schema"))
    if schema != SCHEMA:
        hint = "; it may need a newer Runtree" if schema.startswith("webbrain-trace/") else ""
        raise InputError(f"its format is {one_line(schema)!r}, and only {SCHEMA!r} can be read{hint}")
    if isinstance(file.get("runs"), list):
        around = _without(file, "runs")
        for number, entry in enumerate(map(as_dict, file["runs"]), 1):
            yield f"run {number}: ", entry, {"bundle": around, "entry": _without(entry, "run", "events")}
    else:
        yield "", file, {"standalone": _without(file, "run", "events")}


def _without(fields: Data, *names: str) -> Data:
    return {name: value for name, value in fields.items() if name not in names}


def _recording(entry: Data, envelope: Data, problems: list[str]) -> Recording:
    stored = entry.get("run")
    if not isinstance(stored, dict):
        raise InputError("there is no run record")
    version = as_number(stored.get("traceFormatVersion")) or 0
    if version > VERSION:
        raise InputError(f"trace format version {version:g} is newer than {VERSION}; it needs a newer Runtree")

    recorded = [event for event in as_list(entry.get("events")) if isinstance(event, dict)]
    parsed = [stored, envelope, *recorded]
    records = [as_record(record) for record in parsed]
    run = _run(stored, records)
    problems += [f"run {one_line(run.id or 'without an id')}: {fault}" for fault in _faults(entry)]
    facts = marks(stored, recorded, records[FIRST_EVENT_RECORD:])
    if carried.KEY in stored:
        try:
            return replace(restored(run, parsed), records=records, marks=facts)
        except ValueError as error:
            problems.append(f"run {one_line(run.id or 'without an id')}: {carried.ALTERED}: {error}")

    outline = Outline(run.model)
    for position, record in sorted(enumerate(recorded, FIRST_EVENT_RECORD), key=lambda each: _order(each[1])):
        outline.add(position, record)
    _settle_ending(run, outline)
    events = _with_task_and_answer(run, stored, outline)
    _chain(events)
    if run.status_word in LIMITS and not any(event.flags & Flag.LIMIT_REACHED for event in events):
        events[-1].flags |= Flag.LIMIT_REACHED
    if run.status is not Status.RUNNING and not stored.get("repairedBy"):
        _keep_stated_totals(run, stored, events)

    texts = [searchable(content(event, [parsed[position] for position in event.records])) for event in events]
    return Recording(run, events, records, texts, facts)


def _run(stored: Data, records: list[bytes]) -> Run:
    run_id, session = as_id(stored.get("runId")), as_id(stored.get("conversationId"))
    parent_id, started = as_id(stored.get("parentRunId")), as_time(stored.get("startedAt"))
    ended, duration = as_time(stored.get("endedAt")), as_number(stored.get("durationMs"))
    if ended is None and started is not None and duration is not None:
        ended = as_time(started + duration)
    if run_id is None or started is None:
        identity = hashlib.sha256(b"\n".join([records[RUN_RECORD], *records[FIRST_EVENT_RECORD:]])).hexdigest()
    else:
        identity = as_record([session, run_id, started]).decode()
    word, site = as_text(stored.get("status")), _SITE.match(as_text(stored.get("tabUrl")))
    return Run(
        NAME,
        f"{NAME}:{identity}",
        run_id,
        session,
        parent_id,
        as_id(stored.get("parentSessionId")),
        started,
        ended,
        status=status_of(word) if word or ended is None else Status.DONE,
        status_word=one_line(word),
        title=one_line(as_text(stored.get("userMessage"))),
        model=as_text(stored.get("model")),
        project=site[1] if site else "",
        thread=session if session and parent_id is None else identity,
        position=int(started or 0),
    )


def _order(record: Data) -> float:
    number = as_number(record.get("seq"))
    return math.inf if number is None else number


def _faults(entry: Data) -> Iterator[str]:
    stored = entry["run"]
    yield from unreadable(stored, RUN_TOTALS, times=("startedAt", "endedAt"))
    if not isinstance(entry.get("events"), list):
        yield "there is no list of events"
    for number, event in enumerate(as_list(entry.get("events")), 1):
        if not isinstance(event, dict):
            yield f"event {number} is not an object, and was left out"
            continue
        faults = unreadable(event, times=("ts",))
        if usage := as_dict(as_dict(event.get("data")).get("usage")):
            faults += unreadable(usage, ("prompt_tokens", "completion_tokens", "cost"))
        if "runId" in event and as_id(event["runId"]) != as_id(stored.get("runId")):
            faults.append("it names another run, but was kept with this one")
        for fault in faults:
            yield f"event {number}: {fault}"


def _settle_ending(run: Run, outline: Outline) -> None:
    if run.status is Status.DONE and outline.looped:  # older versions stored these as done
        run.status, run.status_word = Status.FAILED, "loop_stopped"
    if run.status is Status.RUNNING:
        run.ended_at = None
        for request in list(outline.unanswered.values())[-1:]:
            request.status, request.preview = Status.RUNNING, "Waiting for the response"
    times = [event.started_at for event in outline.events if event.started_at is not None]
    if run.started_at is None:
        run.started_at = min(times, default=None)
    # A repair may come days after the run died, so the run ends with its last sign of life.
    if repairs := [event for event in outline.events if event.flags & Flag.REPAIRED]:
        alive = (event.ended_at or event.started_at for event in outline.events if not event.flags & Flag.REPAIRED)
        run.ended_at = max(filter(None, alive), default=run.started_at)
        for event in repairs:
            event.started_at = event.ended_at = run.ended_at
            event.flags |= Flag.TIME_INFERRED


def _with_task_and_answer(run: Run, stored: Data, outline: Outline) -> list[Event]:
    task, answer = as_text(stored.get("userMessage")), as_text(stored.get("finalContent"))
    if task:
        first, run.task_event = _message(TASK, Kind.PROMPT, task, run.started_at), TASK
    else:
        first = Event(RUN, Kind.MARK, "run", "No task was recorded", run.started_at, run.started_at)
    first.records = (RUN_RECORD, ENVELOPE_RECORD)
    events = [first, *outline.events]
    if answer and outline.last_answer and outline.last_answer.digest == digest(answer):
        run.answer_event = outline.last_answer.id
    elif answer:
        events.append(_message(ANSWER, Kind.NOTE, answer, run.ended_at))
        run.answer_event = ANSWER
    return events


def _message(event_id: str, kind: Kind, text: str, time: float | None) -> Event:
    return Event(
        event_id, kind, event_id, one_line(text), time, time, digest=digest(text), size=len(text), records=(RUN_RECORD,)
    )


def _chain(events: list[Event]) -> None:
    """Have each event follow the one before it. WebBrain records neither parent, only an order."""
    previous = None
    for event in events:
        event.history_parent, previous = previous, event.id
        event.flags |= Flag.HISTORY_PARENT_INFERRED | (Flag.SPAN_PARENT_INFERRED if event.span_parent else 0)


def _keep_stated_totals(run: Run, stored: Data, events: list[Event]) -> None:
    """Use the totals that WebBrain stored when the run ended, where they count events that were dropped."""

    def count(name: str, least: int | None) -> int:
        return max(as_count(stored.get(name)) or 0, least or 0)

    found = Totals.of(events)
    cached = (found.cache_read or 0) + (found.cache_write or 0)
    prompt = count("totalInputTokens", found.usage.context)
    steps, calls = count("stepCount", found.steps), count("llmResponseCount", 0) + count("visionSubCallCount", 0)
    if "llmResponseCount" not in stored and not (found.model_calls or found.tool_calls):
        calls = count("stepCount", 0)  # before calls were counted, each step was one response
    calls = max(calls, found.model_calls)
    stated = found._replace(
        model_calls=calls,
        tool_calls=count("toolCallCount", found.tool_calls),
        input=prompt - cached or found.input,
        output=count("totalOutputTokens", found.output) or found.output,
    )
    cost = positive(stored.get("totalCost")) or found.cost
    if stated == found and (found.cost or not cost):
        return
    run.totals_stated = True
    run.totals = stated._replace(
        steps=steps,
        errors=count("errorCount", found.errors),
        retries=count("retryCount", found.retries),
        cost=cost,
        unpriced_calls=0 if cost else calls,
        unmetered_calls=calls if stated.tokens is None else 0,
        model_ms=positive(stored.get("totalLlmLatencyMs")) or found.model_ms,
        tool_ms=positive(stored.get("totalToolLatencyMs")) or found.tool_ms,
    )
