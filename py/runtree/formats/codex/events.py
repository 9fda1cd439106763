"""Gathers a turn's records into events. Codex records no request, so model calls are inferred from token counts."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from runtree.formats.codex import counts, kinds
from runtree.formats.codex.memory import Memory
from runtree.formats.codex.messages import injection_name, model_texts, user_text
from runtree.formats.codex.order import reading_order
from runtree.formats.codex.replacement import add_copies
from runtree.formats.codex.tools import call_id_of, duration_of, tool_name
from runtree.formats.codex.turns import TurnLines
from runtree.formats.outline import one_line, rate_limit_flag
from runtree.formats.rollout import Draft, Entry
from runtree.formats.values import as_count, as_dict, as_id, as_text
from runtree.model import Event, Flag, Kind, Status, Usage
from runtree.model.event import STANDARD_TIERS


class TurnEvents(Draft):
    def __init__(self, turn: TurnLines, prefix: str, scope: str, memory: Memory, problems: list[str]) -> None:
        super().__init__(prefix, turn.lines, turn.entries, problems)
        self.scope = scope  # makes the keys of calls global
        self.memory = memory
        self.rollbacks: list[int] = []
        self.thread_name = ""
        self.last_model: Event | None = None
        self._worked = turn.worked
        self._open_model: Event | None = None  # the call that no count has closed yet
        self._input_at: int | None = None  # the position of the latest thing that the model was given
        self._input_since_model = False
        self._calls: dict[str, Event] = {}
        self._unanswered: dict[str, Event] = {}
        self._unpaired: dict[tuple[bool, str], Event] = {}  # by whether it is an echo, and its text
        self._compaction: Event | None = None
        self._limit_noted = False

    def gather(self) -> None:
        for position in reading_order(self.entries):
            self.position, entry = position, self.entries[position]
            _HANDLERS.get(entry.kind, TurnEvents._other)(self, entry)

    def _given(self) -> None:
        self._input_at = self.position
        self._input_since_model = True

    def _mark(self, entry: Entry, kind: Kind = Kind.MARK) -> Event:
        return self.add(kind, entry.kind.rpartition("/")[2])

    def _other(self, entry: Entry) -> None:
        if call := self._calls.get(call_id_of(entry) or ""):
            self.attach(call)
        elif entry.kind in kinds.BOOKKEEPING:
            self._mark(entry)
        else:
            self._mark(entry, Kind.UNKNOWN)
            if _looks_countable(entry.payload):
                self.report("a call or token count of an unknown type is not counted")

    def _settings(self, entry: Entry) -> None:
        settings = as_dict(entry.payload.get("thread_settings", entry.payload))
        self.memory.model = as_text(settings.get("model")) or self.memory.model
        if "service_tier" in settings:
            self.memory.tier = one_line(as_text(settings["service_tier"]))
        self.thread_name = as_text(settings.get("thread_name")) or self.thread_name
        self._mark(entry)

    def _user_message(self, entry: Entry) -> None:
        text, is_echo = user_text(entry), entry.kind != kinds.USER_MESSAGE
        twin = self._unpaired.pop((not is_echo, text), None) or (self._unechoed_prompt() if is_echo else None)
        if twin:
            twin.kind, twin.name = Kind.PROMPT, "user"
            self.attach(twin)
        else:
            injection = "" if is_echo else injection_name(text)
            self._unpaired[is_echo, text] = self.add(Kind.NOTE if injection else Kind.PROMPT, injection or "user")
        self._given()

    def _unechoed_prompt(self) -> Event | None:
        """The prompt just before this echo, if it has none yet. It is the echo's twin even where their words differ."""
        if not self.position or self.entries[self.position - 1].kind != kinds.USER_MESSAGE:
            return None
        last = self.events[-1]
        return last if last.kind is Kind.PROMPT and len(last.records) == 1 else None

    def _instructions(self, entry: Entry) -> None:
        self._mark(entry, Kind.NOTE)
        self._given()

    def _agent_message(self, entry: Entry) -> None:
        is_task = self.last_model is None and not any(event.kind is Kind.PROMPT for event in self.events)
        self.add(Kind.PROMPT if is_task else Kind.NOTE, as_text(entry.payload.get("author")) or "agent")
        self._given()

    def _model(self) -> Event:
        """The model call that the current line is part of, begun now if need be."""
        model = self._open_model
        if model is None or (self._input_since_model and not self._is_metered):
            model = self._open_model = self.last_model = self._new_model()
        else:
            self.attach(model)
            model.ended_at = self.time
        self._input_since_model = False
        return model

    def _new_model(self) -> Event:
        model = self.add(Kind.MODEL, self.memory.model)
        model.ended_at = model.started_at
        if self._input_at is not None and (self._input_since_model or self.last_model is None):
            model.started_at = self.time_of(self._input_at)
        elif self.last_model:
            model.started_at = self.last_model.ended_at
        model.step = (self.last_model.step or 0) + 1 if self.last_model else 1
        model.flags = Flag.TIME_INFERRED | Flag.UNCOUNTED
        return model

    def _model_text(self, entry: Entry) -> None:
        said, is_echo = model_texts(entry), entry.kind in kinds.MODEL_ECHOES
        twins = [self._unpaired.pop((not is_echo, block.text), None) for block in said]
        if (twin := next(filter(None, twins), None)) and twin is self.last_model:
            self.attach(twin)
        else:
            model = self._model()
            self._unpaired.update(((is_echo, block.text), model) for block in said)

    def _call(self, entry: Entry) -> None:
        model, call_id = self._model(), call_id_of(entry)
        call = self.add(Kind.TOOL, tool_name(entry), call_id)
        call.step, call.span_parent, call.flags = model.step, model.id, Flag.SPAN_PARENT_INFERRED
        model.preview = model.preview or call.name
        place = call.id if call_id else f"{self.memory.running_total}:{len(model.records)}"
        call.call_key = f"{self.scope}:{place}"
        if call_id:
            self._calls[call_id] = call
        if entry.kind in kinds.HOSTED_CALLS:
            call.ended_at = call.started_at
        else:
            self._unanswered[call.id] = call

    def _output(self, entry: Entry) -> None:
        call = self._calls.get(as_id(entry.payload.get("call_id")) or "")
        if call:
            self.attach(call)
            self._unanswered.pop(call.id, None)
            call.ended_at = call.ended_at or self.time
        else:  # its call is in an earlier turn, or on a broken line
            self._mark(entry, Kind.TOOL).flags = Flag.UNCOUNTED
        self._given()

    def _command_end(self, entry: Entry) -> None:
        command = self._calls.get(call_id_of(entry) or "")
        if command:
            self.attach(command)
        else:
            command = self.add(Kind.SPAN, tool_name(entry))
            if script := next(reversed(self._unanswered.values()), None):
                command.step, command.span_parent, command.flags = script.step, script.id, Flag.SPAN_PARENT_INFERRED
        # Outputs are written when a whole batch is done, so this is the better time.
        end = command.ended_at = self.time
        if end is not None and (duration := duration_of(entry)) is not None and 0 <= duration < end:
            command.started_at = end - duration

    def _token_count(self, entry: Entry) -> None:
        info = as_dict(entry.payload.get("info"))
        latest, total = as_dict(info.get("last_token_usage")), counts.spell(info.get("total_token_usage"))
        if total and self.memory.total_is_elsewhere:
            self.memory.total_is_elsewhere = False
            if self._worked and self._open_model is None:  # ahead of any answer, it repeats the other file's last
                self.memory.running_total = total
        if total and total != self.memory.running_total and not counts.is_size_only(latest):
            self._count(latest, total)
        elif self._compaction and counts.is_size_only(latest):
            self._compaction.tokens_after = self.memory.context_size = as_count(latest.get("total_tokens"))
            self.attach(self._compaction)
        else:
            self._repeat(entry)
        self.memory.running_total = total or self.memory.running_total

        limit = as_text(as_dict(entry.payload.get("rate_limits")).get("rate_limit_reached_type"))
        if limit and not self._limit_noted:
            self._limit_noted = True
            note = self.add(Kind.NOTE, "rate limit", f"{self.prefix}.limit")
            note.preview, note.flags = limit, Flag.RATE_LIMITED

    def _usage_record(self, entry: Entry) -> None:
        """Take in a usage record. It reports what a token count reports, so it counts only where there is none."""
        total = counts.spell(entry.payload.get("thread_token_usage")) or as_id(entry.payload.get("response_id")) or ""
        is_repeat = bool(total) and total == self.memory.running_total
        is_summary_open = self._open_model is not None and not self._has_counts
        if self.position in self._uncounted_compactions and not (is_repeat or is_summary_open):
            self._compaction_request(entry)
        elif self._has_counts or is_repeat:
            self._repeat(entry)
        else:
            self._count(as_dict(entry.payload.get("usage")), total or f"{self.prefix}.{self.position}")
            self.memory.running_total = total

    def _compaction_request(self, entry: Entry) -> None:
        """Add the model call that wrote a compaction. It is outside the conversation, so it is no step."""
        request = self.add(Kind.MODEL, self.memory.model)
        request.preview, request.flags = "Compaction request", Flag.SIDE_CALL | Flag.TIME_INFERRED
        request.started_at, request.ended_at = self.time_of(max(self.position - 1, 0)), self.time
        request.usage = self._usage(as_dict(entry.payload.get("usage")))
        request.call_key = f"{self.scope}:{as_id(entry.payload.get('response_id'))}"

    def _usage(self, latest: dict[str, Any]) -> Usage | None:
        usage = self.usage(latest, *counts.NAMES)
        return usage._replace(tier=self.memory.tier) if usage and self.memory.tier not in STANDARD_TIERS else usage

    def _count(self, latest: dict[str, Any], total: str) -> None:
        model = self._open_model or self._model()
        self.attach(model)
        model.usage = self._usage(latest)
        model.flags &= ~Flag.UNCOUNTED
        model.call_key = f"{self.scope}:{total}:{as_count(latest.get('input_tokens'))}"
        self.memory.context_size = model.usage.tokens if model.usage else None
        self._open_model = self._compaction = None

    def _repeat(self, entry: Entry) -> None:
        if self.last_model:
            self.attach(self.last_model)
        else:
            self._mark(entry)

    @cached_property
    def _uncounted_compactions(self) -> set[int]:
        return counts.uncounted_compactions(self.entries)

    @cached_property
    def _has_counts(self) -> bool:
        return any(kind == kinds.TOKEN_COUNT and payload.get("info") for kind, payload in self.entries)

    @cached_property
    def _is_metered(self) -> bool:
        return self._has_counts or any(entry.kind == kinds.USAGE_RECORD for entry in self.entries)

    def _compacted(self, entry: Entry) -> None:
        compaction = self._compaction = self.add(Kind.COMPACTION, "compaction")
        compaction.tokens_before = self.memory.context_size
        compaction.call_key = f"{self.scope}:{self.memory.running_total}:compaction"
        compaction.preview = "" if entry.payload.get("message") else "The summary is encrypted"
        add_copies(self, compaction, entry)
        self._open_model = None
        self._given()

    def _compaction_echo(self, entry: Entry) -> None:
        if self._compaction:
            self.attach(self._compaction)
        else:
            self._mark(entry)

    def _error(self, entry: Entry) -> None:
        last = self.events[-1] if self.events else None
        if entry.kind == kinds.COMPLETE and last and last.kind is Kind.ERROR:
            self.attach(last)
            return
        error = self.add(Kind.ERROR, "error")
        error.status = Status.FAILED
        about = entry.payload.get("error") or (entry.payload.get("message"), entry.payload.get("codex_error_info"))
        error.flags = rate_limit_flag(str(about))

    def _retry(self, entry: Entry) -> None:
        self._mark(entry, Kind.NOTE).flags = Flag.RETRY | rate_limit_flag(" ".join(map(str, entry.payload.values())))

    def _notice(self, entry: Entry) -> None:
        self._mark(entry, Kind.NOTE)

    def _complete(self, entry: Entry) -> None:
        if entry.payload.get("error"):
            self._error(entry)
        else:
            self._mark(entry)

    def _rolled_back(self, entry: Entry) -> None:
        count = as_count(entry.payload.get("num_turns"))
        if count is None:
            self.report("num_turns is not a count")
        self.rollbacks.append(count or 0)
        self._mark(entry, Kind.NOTE).preview = f"User turns taken back: {count}" if count else ""


def _looks_countable(payload: dict[str, Any]) -> bool:
    """Whether an unknown record seems to hold usage or a call.

    Only those are worth a warning, since new kinds of bookkeeping are common.
    """
    return "last_token_usage" in as_dict(payload.get("info")) or ("call_id" in payload and "name" in payload)


_HANDLERS: dict[str, Callable[[TurnEvents, Entry], None]] = {
    **dict.fromkeys(kinds.PROMPT_ECHOES | {kinds.USER_MESSAGE}, TurnEvents._user_message),
    **dict.fromkeys(kinds.INSTRUCTIONS, TurnEvents._instructions),
    **dict.fromkeys(kinds.MODEL_TEXTS | kinds.MODEL_ECHOES, TurnEvents._model_text),
    **dict.fromkeys(kinds.CALLS, TurnEvents._call),
    **dict.fromkeys(kinds.OUTPUTS, TurnEvents._output),
    **dict.fromkeys(kinds.COMMAND_ENDS, TurnEvents._command_end),
    **dict.fromkeys(kinds.COMPACTION_ECHOES, TurnEvents._compaction_echo),
    **dict.fromkeys(kinds.NOTICES | {kinds.ABORTED}, TurnEvents._notice),
    **dict.fromkeys(kinds.SETTINGS, TurnEvents._settings),
    kinds.TOKEN_COUNT: TurnEvents._token_count,
    kinds.COMPLETE: TurnEvents._complete,
    "agent_message": TurnEvents._agent_message,
    kinds.USAGE_RECORD: TurnEvents._usage_record,
    "compacted": TurnEvents._compacted,
    "event/error": TurnEvents._error,
    "event/stream_error": TurnEvents._retry,
    "event/thread_rolled_back": TurnEvents._rolled_back,
}
