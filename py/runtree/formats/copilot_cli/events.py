"""Each of Copilot's events, as the builder's items."""

import re
from collections.abc import Callable
from typing import Any

from runtree.formats import builder
from runtree.formats.builder import (
    About,
    Call,
    Compaction,
    End,
    Entry,
    Failure,
    Item,
    Note,
    Prompt,
    Request,
    Response,
    Result,
    Start,
)
from runtree.formats.likeness import Incidentals
from runtree.formats.meanings import COMMON_TOOLS, WAITS, WRITES, Tools
from runtree.formats.outline import digest
from runtree.formats.setups import settings_in
from runtree.formats.usage import UsageRule
from runtree.formats.values import as_count, as_dict, as_id, as_list, as_text, as_time
from runtree.model import Block, Flag, Kind, Part, Setup, Status

Data = dict[str, Any]

TOOLS: Tools = {
    **COMMON_TOOLS,
    "create": WRITES,
    **dict.fromkeys(("read_agent", "read_bash", "read_powershell", "ask_user"), WAITS),
}
TOKENS = UsageRule(
    "inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens", reads_in_input=True, writes_in_input=True
)

_OUTPUT = UsageRule("", "outputTokens")
_EXIT = re.compile(r"<[^<>]{0,80} with exit code (-?\d{1,10})>\s*$")
_SHELL_ID = re.compile(r"<shellId: \S+ ")
_BOOKKEEPING = ("session.", "assistant.", "hook.", "permission.", "subagent.", "tool.", "skill.")

INCIDENTALS = Incidentals(
    {"bash": ("description",), "powershell": ("description",), "task": ("description", "name")},
    lambda _, result: _SHELL_ID.sub("<", result),
)


def decode(record: Data) -> Entry:
    if "sideFile" in record:
        fields = as_dict(record.get("value"))
        return Entry([About(name="workspace", session_title=as_text(fields.get("name") or fields.get("summary")))])
    kind, data, event_id = as_text(record.get("type")), as_dict(record.get("data")), as_id(record.get("id"))
    if kind in _DECODERS:
        items = _DECODERS[kind](data)
    else:
        items = [builder.mark(kind) if kind.startswith(_BOOKKEEPING) else builder.unknown(kind or "event")]
    for item in items:
        if isinstance(item, About | End):
            item.name = item.name or kind
    launched = data.get("toolCallId") if kind.startswith("subagent.") else None
    agent = as_id(record.get("agentId") or launched or data.get("parentToolCallId"))
    entry = Entry(items, record.get("timestamp"), event_id, agent=agent)
    entry.key = event_id and f"copilot:{event_id}:{entry.time}"
    if kind == "session.compaction_complete":
        _add_request(entry, as_dict(data.get("compactionTokensUsed")))
    return entry


def setup_in(record: Data) -> Setup:
    return Setup(settings=settings_in(as_dict(record.get("data")), "copilotVersion", "reasoningEffort", "agentMode"))


def _prompt(data: Data) -> list[Item]:
    is_injected = data.get("isAutopilotContinuation") or as_text(data.get("source")).startswith("skill")
    begins_run = not is_injected and data.get("delivery") != "steering"
    attached = (as_text(as_dict(each).get("path")) for each in as_list(data.get("attachments")))
    blocks = [Block(Part.NOTE, path, "attachment") for path in attached if path]
    return [Prompt(as_text(data.get("content")), begins_run=begins_run, blocks=blocks)]


def _message(data: Data) -> list[Item]:
    response = Response(
        as_text(data.get("content")),
        # The provider's id may be hundreds of characters long.
        id=f"call-{digest([data['apiCallId'], data.get('turnId')]):x}" if data.get("apiCallId") else None,
        name=as_text(data.get("model")),
        thinking=as_text(data.get("reasoningText")),
        counts=_OUTPUT.read(data),
    )
    calls = (
        Call(id=as_id(each.get("toolCallId")), name=as_text(each.get("name")), arguments=each.get("arguments"))
        for each in map(as_dict, as_list(data.get("toolRequests")))
    )
    return [response, *calls]


def _execution(data: Data) -> list[Item]:
    return [Call(id=as_id(data.get("toolCallId")), name=as_text(data.get("toolName")), arguments=data.get("arguments"))]


def _result(data: Data) -> list[Item]:
    error = as_dict(data.get("error"))
    text = as_text(as_dict(data.get("result")).get("content")) or as_text(error.get("message"))
    ending = _EXIT.search(text[-150:])
    result = Result(text, id=as_id(data.get("toolCallId")), exit_code=int(ending[1]) if ending else None)
    if data.get("success") is False:
        result.status = Status.FAILED
    return [result, About(model=as_text(data.get("model")))]  # older versions name the model nowhere else


def _own_command(data: Data) -> list[Item]:
    """A command that the person ran, which does not count as a call of the agent's."""
    [call] = _execution(data)
    call.flags = Flag.UNCOUNTED
    return [call]


def _subagent(data: Data) -> list[Item]:
    name, call = as_text(data.get("agentName")), as_id(data.get("toolCallId"))
    return [Start(name="subagent.started"), About(agent=name, model=as_text(data.get("model")), spawned_by=call)]


def _compaction(data: Data) -> list[Item]:
    if data.get("success") is False:
        return [Note(as_text(data.get("error")), name="compaction failed", status=Status.FAILED)]
    before, after = (as_count(data.get(name)) for name in ("preCompactionTokens", "postCompactionTokens"))
    return [Compaction(as_text(data.get("summaryContent")), tokens_before=before, tokens_after=after)]


def _add_request(entry: Entry, used: Data) -> None:
    """Add the model call that wrote a summary. The shutdown's totals leave it out."""
    older = {"inputTokens": "input", "outputTokens": "output", "cacheReadTokens": "cachedInput"}
    counts = TOKENS.read({name: used.get(its_name) for name, its_name in older.items()} | used)
    ended, took = as_time(entry.time), as_count(used.get("duration"))
    if counts.usage or counts.faults:
        started = as_time(ended - took) if ended and took else None
        entry.items.append(
            Response(name=as_text(used.get("model")), counts=counts, started=started, flags=Flag.SIDE_CALL)
        )


def _truncation(data: Data) -> list[Item]:
    before, after = (as_count(data.get(f"{when}TruncationTokensInMessages")) for when in ("pre", "post"))
    return [Compaction(name="truncation", tokens_before=before, tokens_after=after)]


def _shutdown(data: Data) -> list[Item]:
    """A note for each model, to which `tally` gives the input if it can be trusted."""
    text = "Input is recorded only at shutdown: this is that of all the session's calls since it was last recorded."
    notes = (Note(text, name=model, flags=Flag.SUMMED) for model in as_dict(data.get("modelMetrics")))
    return [builder.mark("session.shutdown"), *notes]


def _instructions(data: Data) -> list[Item]:
    block = Block(Part.CONTEXT, as_text(data.get("content")), as_text(data.get("role")) or "system")
    return [Note(name="system.message", kind=Kind.MARK, blocks=[block])]


def _model(field: str) -> Callable[[Data], list[Item]]:
    def decode_choice(data: Data) -> list[Item]:
        chosen = as_text(data.get(field))
        return [About(chosen, model="" if chosen == "auto" else chosen)]

    return decode_choice


_DECODERS: dict[str, Callable[[Data], list[Item]]] = {
    "user.message": _prompt,
    "system.message": _instructions,
    "system.notification": lambda data: [Note(as_text(data.get("content")), name="notification")],
    "assistant.turn_start": lambda _: [Request()],
    "assistant.message": _message,
    "assistant.reasoning": lambda data: [Response(thinking=as_text(data.get("content")), continues=True)],
    "tool.execution_start": _execution,
    "tool.execution_complete": _result,
    "tool.user_requested": _own_command,
    "subagent.started": _subagent,
    "subagent.completed": lambda data: [End(status=Status.INTERRUPTED if data.get("cancelled") else Status.DONE)],
    "subagent.failed": lambda data: [Failure(as_text(data.get("error"))), End(status=Status.FAILED)],
    "session.start": _model("selectedModel"),
    "session.resume": _model("selectedModel"),
    "session.model_change": _model("newModel"),
    "session.auto_mode_resolved": _model("chosenModel"),
    "session.info": lambda data: [Note(as_text(data.get("message")), name=as_text(data.get("infoType")))],
    "session.warning": lambda data: [Note(as_text(data.get("message")), name="warning")],
    "session.error": lambda data: [Failure(as_text(data.get("message")))],
    "session.compaction_complete": _compaction,
    "session.truncation": _truncation,
    "session.task_complete": lambda data: [End(as_text(data.get("summary")))],
    "session.shutdown": _shutdown,
    "abort": lambda data: [Note(as_text(data.get("reason")), name="abort", status=Status.INTERRUPTED)],
}
