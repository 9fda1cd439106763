"""Each record of a sample, as the builder's items."""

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
from runtree.formats.inspect_ai.records import Record, choice_of, reply_of, resolved, shown
from runtree.formats.inspect_ai.scores import score_of, spelt
from runtree.formats.meanings import COMMON_TOOLS, FETCHES, RUNS, Tools
from runtree.formats.outline import text_of, value_block
from runtree.formats.setups import settings_in, tools_in
from runtree.formats.usage import Counts, UsageRule
from runtree.formats.values import as_count, as_dict, as_id, as_list, as_number, as_text, as_time
from runtree.model import Block, Flag, Kind, Part, Setup, Status

TOOLS: Tools = {**COMMON_TOOLS, "bash_session": RUNS, "web_browser_go": FETCHES}

_TOKENS = UsageRule(
    "input_tokens", "output_tokens", "input_tokens_cache_read", "input_tokens_cache_write", cost="total_cost"
)
_BOOKKEEPING = ("sample_init", "state", "store", "sandbox", "logger")
_NOTES = ("info", "input", "approval", "subtask", "branch", "score_edit")
_ENVELOPE = ("event", "uuid", "span_id", "timestamp", "working_start", "metadata", "pending")


def decode(record: Record) -> Entry:
    if "log" in record:
        return Entry(_sample(as_dict(record["log"].get("eval")), record["sample"]))
    if "ending" in record:
        return Entry([_ending(record["ending"])])
    event, messages = resolved([shown(record["event"]), record["messages"]], record["attachments"])
    return Entry([*map(_message, messages), *_event(event)], event.get("timestamp"))


def setup_in(record: Record) -> Setup:
    event = as_dict(record.get("event"))
    if event.get("event") != "model":
        return Setup()
    tools, messages = resolved([event.get("tools"), record["messages"]], record["attachments"])
    instructions = [_said(each.get("content"))[0] for each in messages if each.get("role") == "system"]
    config = as_dict(event.get("config"))
    return Setup(instructions, tools_in(tools), settings_in(config, *config))


def _sample(about: Record, sample: Record) -> list[Item]:
    task, name, epoch = as_text(about.get("task")), as_id(sample.get("id")), as_id(sample.get("epoch"))
    asked = [each.get("content") for each in map(as_dict, as_list(sample.get("input"))) if each.get("role") == "user"]
    title = _said(resolved(asked[-1] if asked else sample.get("input"), as_dict(sample.get("attachments"))))[0]
    has_epochs = (as_count(as_dict(about.get("config")).get("epochs")) or 1) > 1 or epoch != "1"
    score, value = score_of(sample.get("scores"))
    facts = About(
        model=as_text(about.get("model")),
        title=title,
        session_title=f"Sample {name}{f', epoch {epoch}' if has_epochs else ''}: {title}",
        score=score,
        score_value=value,
        task_key=f"{task}:{name}" if task else "",
    )
    return [Start(name="sample"), facts]


def _ending(ending: Record) -> End:
    if error := as_dict(ending.get("error")):
        if as_text(error.get("message")).startswith("CancelledError"):
            return End(name="cancelled", status=Status.INTERRUPTED)
        return End(name="error", status=Status.FAILED)
    if limit := as_text(as_dict(ending.get("limit")).get("type")):
        return End(name=f"{limit} limit", status=Status.INTERRUPTED if limit == "operator" else Status.FAILED)
    return End()


def _event(event: Record) -> list[Item]:
    kind = as_text(event.get("event"))
    if kind == "model":
        return [_model(event), *(_call(as_dict(call)) for call in as_list(reply_of(event).get("tool_calls")))]
    if kind == "tool":
        return _tool(event)
    if kind in ("span_begin", "span_end", "step"):
        return [_span(event)]
    if kind == "compaction":
        before, after = as_count(event.get("tokens_before")), as_count(event.get("tokens_after"))
        return [Compaction(tokens_before=before, tokens_after=after)]
    if kind == "error":
        error = as_dict(event.get("error"))
        return [Failure(as_text(error.get("message")), blocks=[Block(Part.NOTE, as_text(error.get("traceback")))])]
    if kind == "sample_limit":
        return [Note(as_text(event.get("message")), name="limit", flags=Flag.LIMIT_REACHED)]
    if kind == "score":
        score = as_dict(event.get("score"))
        told = {"Answer": score.get("answer"), "Target": event.get("target"), "Explanation": score.get("explanation")}
        blocks = [value_block(Part.NOTE, value, label) for label, value in told.items() if value]
        return [Note(spelt(score.get("value")), name="score", blocks=blocks)]
    if kind in _NOTES:
        fields = {name: value for name, value in event.items() if name not in _ENVELOPE}
        return [Note(name=kind, blocks=[value_block(Part.NOTE, fields)])]
    said = as_text(event.get("cmd") or as_dict(event.get("message")).get("message"))
    return [builder.mark(kind, said) if kind in _BOOKKEEPING else builder.unknown(kind or "event")]


def _span(event: Record) -> Note:
    note, time = Note(name=as_text(event.get("name")), kind=Kind.SPAN), as_time(event.get("timestamp"))
    if event["event"] == "span_end" or event.get("action") == "end":
        note.ended = time
    else:
        note.started = time
    return note


def _message(message: Record) -> Item:
    text, images = _said(message.get("content"))
    if message.get("role") == "tool":
        return _outcome(Result(text, id=as_id(message.get("tool_call_id")), blocks=images), message.get("error"))
    if message.get("role") == "user":
        return Prompt(text, blocks=images, begins_run=False)
    return Note(text, name=as_text(message.get("role")), blocks=images)


def _model(event: Record) -> Request | Response:
    output, started = as_dict(event.get("output")), as_time(event.get("timestamp"))
    name = as_text(output.get("model") or event.get("model"))
    if event.get("pending") and not event.get("error"):
        return Request(name=name, started=started)
    content = reply_of(event).get("content")
    thoughts = (_thought(part) for part in map(as_dict, as_list(content)) if part.get("type") == "reasoning")
    text, images = _said(content)
    response = Response(text, name=name, blocks=images, thinking="\n\n".join(filter(None, thoughts)))
    response.stop = as_text(choice_of(event).get("stop_reason"))
    seconds = as_number(output.get("time"))
    if ended := as_time(event.get("completed")) or (started and seconds and as_time(started + seconds * 1000)):
        response.started, response.ended = started, ended
    if error := as_text(event.get("error")):
        response.status, response.error = Status.FAILED, error
    if event.get("cache") == "read":  # Inspect answered it from its own cache, and no model was asked
        response.flags = Flag.UNCOUNTED
    else:
        response.counts = _counts(as_dict(output.get("usage")))
    return response


def _thought(part: Record) -> str:
    return as_text(part.get("summary") if part.get("redacted") else part.get("reasoning") or part.get("summary"))


def _counts(usage: Record) -> Counts:
    """A call's token counts.

    What each figure includes has differed by provider and version, and only the total tells.
    """
    names = ("input_tokens", "output_tokens", "reasoning_tokens", "input_tokens_cache_read", "input_tokens_cache_write")
    prompt, output, reasoning, read, written = (as_count(usage.get(name)) or 0 for name in names)
    surplus = (as_count(usage.get("total_tokens")) or -1) - prompt - output
    is_apart = surplus != read + written and reasoning and surplus in (reasoning, reasoning + read + written)
    is_inside = surplus == (reasoning if is_apart else 0)
    rule = _TOKENS._replace(
        reads_in_input=is_inside, writes_in_input=is_inside, further_output="reasoning_tokens" if is_apart else ""
    )
    # Inspect leaves out the counts of a cache that was not used.
    unused = {name: 0 for name in names[3:] if prompt and usage.get(name) is None}
    return rule.read(usage | unused)


def _call(fields: Record) -> Call:
    return Call(id=as_id(fields.get("id")), name=as_text(fields.get("function")), arguments=fields.get("arguments"))


def _tool(event: Record) -> list[Item]:
    call = _call(event)
    text, images = _said(event.get("result"))
    result = Result(text, id=call.id, blocks=images, flags=Flag.TRUNCATED if event.get("truncated") else 0)
    result.started, result.ended = as_time(event.get("timestamp")), as_time(event.get("completed"))
    if event.get("pending"):
        result.status = Status.RUNNING
    return [call, _outcome(result, event.get("error") or (event.get("failed") and {"message": "The tool crashed"}))]


def _outcome(result: Result, error: object) -> Result:
    if error:
        result.status, result.error = Status.FAILED, as_text(as_dict(error).get("message") or error)
    return result


def _said(content: object) -> tuple[str, list[Block]]:
    parts = as_list(content) or ([] if content in (None, "", []) else [content])
    blocks = [_block(part) for part in parts if as_dict(part).get("type") != "reasoning"]
    return text_of(blocks, Part.NOTE), [block for block in blocks if block.part is Part.IMAGE]


def _block(part: object) -> Block:
    fields = as_dict(part)
    if as_text(fields.get("image")).startswith("data:image/"):
        return Block(Part.IMAGE, fields["image"])
    return value_block(Part.NOTE, as_text(fields.get("text")) if fields.get("type") == "text" else part)
