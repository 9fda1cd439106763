"""Each record as the builder's items: a message with what its agent added, a step, the header or the ending."""

import re

from runtree.formats import builder
from runtree.formats.builder import About, Call, End, Entry, Failure, Item, Note, Response, Result
from runtree.formats.chat_messages.documents import ENDING, MINI, SWE_AGENT, TAU, Record, action_of, header_in
from runtree.formats.chat_messages.messages import items_of, reply, text_in
from runtree.formats.meanings import as_exit_code
from runtree.formats.outline import digest
from runtree.formats.setups import INSTRUCTING_ROLES, settings_in, tools_in
from runtree.formats.values import as_dict, as_id, as_number, as_text, parsed
from runtree.model import Setup, Status

SPELT = "spelt in the reply"  # the text of such a call

_FENCED = re.compile(r"```(?:bash|mswea_bash_command)[ \t]*\r?\n((?:(?!```bash|```mswea).)*?)\r?\n```", re.DOTALL)
# The first words that are SWE-agent's own tools. Any other action is for the shell.
_OWN_TOOL = re.compile(
    r"(open|goto|scroll_up|scroll_down|create|edit|insert|search_dir|search_file|find_file|submit)\b(?!-)"
)
# Only its result tells which file SWE-agent's `edit` changed.
_OPEN_FILE = re.compile(r"^\[File: (.+) \(\d+ lines total\)\]", re.MULTILINE)
_SETTINGS = ("temperature", "top_p", "max_tokens", "reasoning_effort", "tool_choice", "step_limit", "cost_limit")


def decode(record: Record) -> Entry:
    if header := header_in(record):
        return Entry(_header(header, as_dict(header.get("beside"))))
    if ENDING in record:
        return Entry(_ending(as_dict(record[ENDING])))
    if is_step(record):
        return Entry(_step(record))
    if record.get("is_demo"):
        return Entry([Note(text_in(record.get("content")), name="demonstration")])
    extra = as_dict(record.get("extra"))
    return Entry(_message(record, extra), extra.get("timestamp") or record.get("timestamp"))


def is_step(record: Record) -> bool:
    return "observation" in record and "role" not in record


def setup_in(record: Record) -> Setup:
    if not (header := header_in(record)):
        return Setup([text_in(record.get("content"))] if record.get("role") in INSTRUCTING_ROLES else [])
    beside = as_dict(header.get("beside"))
    model, agent = _config(beside, "model"), _config(beside, "agent")
    settings = beside | agent | as_dict(agent.get("model")) | as_dict(model.get("model_kwargs"))
    return Setup([_instructions(beside)], tools_in(beside.get("tools")), settings_in(settings, *_SETTINGS))


def _message(message: Record, extra: Record) -> list[Item]:
    if message.get("role") == "exit":
        return [Note(text_in(message.get("content")), name="exit"), *_ending(extra)]
    if extra.get("interrupt_type") == "FormatError":  # it stands in for the reply, which was not kept
        lost = reply({"role": "assistant", "extra": extra})[0]
        lost.status, lost.error = Status.FAILED, "The reply could not be parsed"
        return [lost, Note(text_in(message.get("content")), name="format error")]
    items = items_of(message)
    if isinstance(first := items[0], Result):
        first.exit_code, first.error = as_exit_code(extra.get("returncode")), as_text(extra.get("exception_info"))
        if "message_type" in message and (shown := _OPEN_FILE.search(first.text)):
            first.amend = lambda change: change._replace(path=change.path or shown[1])
    elif isinstance(first, Response) and len(items) == 1:
        items += _spelt_call(message, first.text)
    return items


def _spelt_call(message: Record, text: str) -> list[Call]:
    """The command that a reply spells in its text, for agents that work so. In any other list, `revise` drops it."""
    if action := action_of(message):
        own = _OWN_TOOL.match(action)
        return [Call(SPELT, name=own[0] if own else "bash", arguments={"command": action})]
    commands = _FENCED.findall(text)
    return [Call(SPELT, name="bash", arguments={"command": commands[0].strip()})] if len(commands) == 1 else []


def _step(step: Record) -> list[Item]:
    text = as_text(step.get("response"))
    calls = _spelt_call(step, "")
    return [Response(text), *calls, *(Result(as_text(step.get("observation"))) for _ in calls)]


def _header(about: Record, beside: Record) -> list[Item]:
    info, writer, name = as_dict(beside.get("info")), about.get("writer"), as_text(about.get("name"))
    agents_model = as_dict(_config(beside, "agent").get("model"))
    models = beside.get("model"), _config(beside, "model").get("model_name"), agents_model.get("name")
    facts = About(
        name="header",
        model=next(filter(None, map(as_text, models)), ""),
        project=as_text(_config(beside, "environment").get("cwd")),
        session_cost=as_number(as_dict(info.get("model_stats")).get("instance_cost")) or None,
    )
    if writer == TAU:
        task, trial = as_id(beside.get("task_id")), as_id(beside.get("trial"))
        facts.session_title = f"Task {task}, trial {trial}" if trial else f"Task {task}"
        # Each of its domains numbers its tasks from 0.
        facts.task_key = f"{TAU}:{task}:{digest(as_dict(info.get('task')).get('instruction')):08x}"
    elif writer == SWE_AGENT or (writer == MINI and "instance_id" in beside):
        facts.session_title = facts.task_key = name
    if (reward := as_number(beside.get("reward"))) is not None:
        facts.score, facts.score_value = f"{reward:g}", reward
    instructions = _instructions(beside)
    return [facts, Note(instructions, name="system") if instructions else builder.mark("header")]


def _instructions(beside: Record) -> str:
    return text_in(beside.get("system") or beside.get("instructions"))


def _config(beside: Record, part: str) -> Record:
    config = as_dict(beside.get("info")).get("config") or parsed(beside.get("replay_config"))
    return as_dict(as_dict(config).get(part))


def _ending(fields: Record) -> list[Item]:
    if error := as_text(fields.get("error")):
        return [Failure(error), End(name="error", status=Status.FAILED)]
    word = as_text(fields.get("exit_status"))
    if word.lower() in ("", "submitted"):
        return [End(name=word)]
    return [End(name=word, status=Status.INTERRUPTED if "interrupt" in word.lower() else Status.FAILED)]
