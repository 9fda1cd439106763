"""What the person saw of a task, item by item. `steps` then ties calls and results together."""

import re

from runtree.formats import builder
from runtree.formats.builder import Call, Compaction, End, Entry, Failure, Item, Note, Prompt, Request, Response, Result
from runtree.formats.cline import history
from runtree.formats.cline.tools import Record
from runtree.formats.usage import UsageRule
from runtree.formats.values import as_count, as_dict, as_list, as_text, as_time, parsed
from runtree.model import Block, Flag, Part, Status

REQUEST = "api_req_started"
TOKENS = UsageRule("tokensIn", "tokensOut", "cacheReads", "cacheWrites", cost="cost")

_COST = UsageRule("", "", cost="cost")
_CAPITAL = re.compile(r"(?=[A-Z])")
_OUTPUTS = (
    "command_output",
    "mcp_server_response",
    "codebase_search_result",
    "subtask_result",
    "browser_action_result",
)
_CALLS = {
    "command": ("execute_command", "command"),
    "followup": ("ask_followup_question", "question"),
    "browser_action_launch": ("browser_action", "url"),
    "browser_action": ("browser_action", "action"),
}
_ANSWERS = {"completion_result": "attempt_completion", "plan_mode_respond": "plan_mode_respond"}
# Where the name that is shown is not the tool's own in another case.
_TOOL_NAMES = {
    "appliedDiff": "apply_diff",
    "editedExistingFile": "replace_in_file",
    "newFileCreated": "write_to_file",
    "listFilesTopLevel": "list_files",
    "listFilesRecursive": "list_files",
}
_CANCELS = {"user_cancelled": Status.INTERRUPTED, "streaming_failed": Status.FAILED}
_BOOKKEEPING = ("api_req", "checkpoint", "mcp_server", "resume", "task_progress", "completion_result")


def is_item(record: Record) -> bool:
    return "ts" in record and record.get("type") in ("say", "ask") and record["type"] in record


def kind_of(item: Record) -> str:
    return as_text(item.get("say") or item.get("ask"))


def fields_of(item: Record) -> Record:
    return as_dict(parsed(item.get("text")))


def decode(item: Record) -> Entry:
    return Entry([builder.mark("task")] if "task" in item else _items(item), item.get("ts"))


def _items(item: Record) -> list[Item]:
    kind, text = kind_of(item), as_text(item.get("text"))
    images = [Block(Part.IMAGE, url) for url in as_list(item.get("images")) if as_text(url).startswith("data:")]
    if kind in ("task", "user_feedback"):
        return [Prompt(text, blocks=images)]
    if kind == "text":
        return [Response(text, blocks=images, continues=True)]
    if kind == "reasoning":
        return [Response(thinking=text, continues=True)]
    if kind == REQUEST:
        return _request(item)
    if kind in _ANSWERS and text:
        answer = as_text(fields_of(item).get("response")) or text
        call = Call(name=_ANSWERS[kind], arguments={"result": answer})
        return [Response(answer, continues=True), call, Result(), End(name=kind)]
    if kind in _OUTPUTS:
        return [Result(text, name=kind, echo=True)]
    return [_call(kind, item) or _other(kind, text, item)]


def _request(item: Record) -> list[Item]:
    """The items of a request's record, which gets its tokens afterwards. It may repeat the last tool's result."""
    fields, model = fields_of(item), as_text(as_dict(item.get("modelInfo")).get("modelId"))
    sent = as_text(fields.get("request"))
    [result] = history.results_in(sent) or [Result(status=Status.UNKNOWN, echo=True)]
    status = _CANCELS.get(as_text(fields.get("cancelReason")), Status.DONE)
    request = Request(name=model, status=status, error=as_text(fields.get("streamingFailedMessage")))
    counts = TOKENS.read(fields)
    answered = [Response(counts=counts, started=as_time(item.get("ts")))] if counts.usage or counts.faults else []
    return [history.about(sent, REQUEST), result, request, *answered]


def _call(kind: str, item: Record) -> Item | None:
    if kind in _CALLS:
        name, argument = _CALLS[kind]
        return Call(
            name=name, arguments=fields_of(item) or {argument: as_text(item.get("text")).removesuffix("REQ_APP")}
        )
    if kind not in ("tool", "use_mcp_server"):
        return None
    fields = fields_of(item)
    shown = as_text(fields.pop("tool", None) or fields.pop("type", None)) or kind
    if shown == "finishTask":
        return End(name=shown)
    if "content" in fields and shown in ("newTask", "editedExistingFile"):
        fields.setdefault("message" if shown == "newTask" else "diff", fields.pop("content"))
    return Call(name=_TOOL_NAMES.get(shown) or _CAPITAL.sub("_", shown).lower(), arguments=fields)


def _other(kind: str, text: str, item: Record) -> Item:
    if kind in ("error", "diff_error", "api_req_failed"):
        return Failure(text)
    if kind == "condense_context":
        done = as_dict(item.get("contextCondense"))
        before, after = as_count(done.get("prevContextTokens")), as_count(done.get("newContextTokens"))
        return Compaction(
            as_text(done.get("summary")), tokens_before=before, tokens_after=after, counts=_COST.read(done)
        )
    if kind in ("deleted_api_reqs", "subagent_usage"):
        return Note(text, name=kind, counts=TOKENS.read(fields_of(item)), flags=Flag.SIDE_CALL)
    if kind.startswith(_BOOKKEEPING):
        return builder.mark(kind, text)
    return Note(text, name=kind) if kind else builder.unknown("item")
