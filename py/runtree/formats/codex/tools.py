"""A tool call, put together from all the records that speak of it."""

import re
from dataclasses import dataclass, field
from typing import Any

from runtree.formats.changes import change_blocks
from runtree.formats.codex import kinds, scripts
from runtree.formats.codex.meanings import SCRIPT_TOOL, TOOLS, reported_changes, script_commands
from runtree.formats.codex.messages import body, images, texts
from runtree.formats.meanings import as_exit_code, command_in, describe_action, meaning_of, paths_of, shortened
from runtree.formats.outline import arguments_line, failure_line, one_line, value_block
from runtree.formats.rollout import Entry, first_text
from runtree.formats.values import as_dict, as_id, as_list, as_number, as_text, parsed
from runtree.model import Action, Block, Change, Event, Part, Status

SPAWN_TOOL = "spawn_agent"

_EXIT_LINE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)
_FAILURES = ("Script failed", "apply_patch verification failed", "failed to parse function arguments")
# What a child finds, in its copy of the parent's history, as the output of the call that spawned it.
_HANDOVER = "You are the newly spawned agent"
_ABORTED = re.compile(r"(?:Wall time: [^\n]*\n)?aborted(?: by user|$)")
_TRUNCATED = re.compile(r"…\d+ (?:tokens|chars) truncated…|\[\.\.\. omitted \d+ of \d+ lines \.\.\.\]")


@dataclass(slots=True)
class ToolExchange:
    arguments: Any = None
    output: str | None = None
    images: list[Block] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    exit_code: int | None = None
    status: Status | None = None  # None until it is answered
    error: str = ""
    child: str | None = None  # the thread that it spawned
    child_path: str | None = None

    @property
    def preview(self) -> str:
        arguments = self.arguments
        if self.changes:
            return one_line(", ".join(change.path for change in self.changes))
        if isinstance(arguments, str) and (commands := script_commands(arguments)):
            return one_line(commands[0])
        if isinstance(arguments, dict):
            if as_list(arguments.get("command")):
                return one_line(command_in(arguments))
            arguments = arguments.get("task_name") or arguments.get("message") or arguments
        return arguments_line(arguments)

    @property
    def is_truncated(self) -> bool:
        output = self.output or ""
        return ("truncated…" in output or "[... omitted" in output) and _TRUNCATED.search(output) is not None

    def describe_action(self, event: Event) -> None:
        describe_action(event, TOOLS, self.arguments)
        if event.action is Action.CHANGE:
            event.paths = paths_of(self.changes)
        if event.name == SCRIPT_TOOL:
            event.command = shortened("\n".join(script_commands(as_text(self.arguments))))
        if event.action in (Action.RUN, Action.WAIT):
            event.exit_code = self.exit_code

    def blocks(self, event: Event) -> list[Block]:
        blocks = [] if self.arguments is None else [value_block(Part.ARGUMENTS, self.arguments)]
        if event.action is Action.CHANGE:
            blocks += change_blocks(self.changes)
        if self.output is not None:
            blocks.append(Block(Part.RESULT, self.output))
        return blocks + self.images

    def fail(self, error: str) -> None:
        self.status = Status.FAILED
        self.error = self.error or one_line(error)


def call_id_of(entry: Entry) -> str | None:
    about = body(entry.payload)
    return as_id(about.get("call_id") or about.get("event_id") or about.get("id"))


def tool_name(entry: Entry) -> str:
    about = body(entry.payload)
    if entry.kind in kinds.COMMAND_ENDS:
        return as_text(as_dict(about.get("invocation") or about).get("tool")) or kinds.COMMAND_ENDS[entry.kind]
    return as_text(about.get("name")) or entry.kind.removesuffix("_call")


def duration_of(entry: Entry) -> float | None:
    """A command's duration in milliseconds, where its end records it."""
    duration = as_dict(body(entry.payload).get("duration"))
    if (seconds := as_number(duration.get("secs"))) is not None:
        return seconds * 1000 + (as_number(duration.get("nanos")) or 0) / 1e6
    start, end = as_number(entry.payload.get("started_at_ms")), as_number(entry.payload.get("completed_at_ms"))
    return None if start is None or end is None else end - start


def read_call(name: str, entries: list[Entry]) -> ToolExchange:
    call = ToolExchange()
    for entry in entries:
        if entry.kind in kinds.CALLS:
            _read_request(call, name, entry)
        elif entry.kind in kinds.OUTPUTS:
            _read_output(call, entry.payload)
        elif entry.kind in kinds.COMMAND_ENDS:
            _read_end(call, body(entry.payload))
        elif entry.kind in kinds.SPAWN_REPORTS:
            about = body(entry.payload)
            if about.get("kind", "started") == "started":
                call.child = as_id(about.get("new_thread_id") or about.get("agent_thread_id")) or call.child
    if name == SPAWN_TOOL and call.output is not None:
        answer = as_dict(parsed(call.output))
        call.child = call.child or as_id(answer.get("agent_id"))
        call.child_path = as_id(answer.get("task_name"))
        if not (call.child or answer) and call.status is Status.DONE and not call.output.startswith(_HANDOVER):
            call.fail(call.output)
    return call


def _read_request(call: ToolExchange, name: str, entry: Entry) -> None:
    payload = entry.payload
    if "input" in payload:
        call.arguments = payload["input"]
    else:
        call.arguments = parsed(payload.get("arguments") or payload.get("action") or payload.get("revised_prompt"))
    call.changes = meaning_of(TOOLS, name, call.arguments).changes(call.arguments)
    if entry.kind in kinds.HOSTED_CALLS:
        call.status = Status.DONE
        if payload.get("status") == "failed":
            call.fail("failed")
        if picture := as_text(payload.get("result")):
            call.images = [Block(Part.IMAGE, f"data:image/png;base64,{picture}")]


def _read_output(call: ToolExchange, payload: dict[str, Any]) -> None:
    """Fill in a call from its output.

    Only a header tells of an error, and what the command itself printed must not be taken for one.
    """
    output = payload.get("output", payload.get("tools", ""))
    exit_code = None
    if isinstance(output, list) and "output" in payload:
        call.images = images(output)
        text = "\n".join(texts(output))
    else:
        text = value_block(Part.RESULT, output).text
        if text.startswith("{") and '"metadata"' in text:
            wrapped = as_dict(parsed(text))
            if isinstance(wrapped.get("output"), str):
                text, exit_code = wrapped["output"], as_dict(wrapped.get("metadata")).get("exit_code")
    call.output = text
    call.status = call.status or Status.DONE

    printed = text
    if exit_code is None:
        header, marker, printed = text.partition("\nOutput:")
        found = _EXIT_LINE.search(header) if marker else _EXIT_LINE.match(text)
        if found:
            exit_code = found[1]
        elif text.startswith(_FAILURES):
            call.fail(f"{text.splitlines()[0]}: {printed}" if marker else text)
        elif _ABORTED.match(text):
            call.status = Status.INTERRUPTED
        elif text.startswith(scripts.HEADER):
            pieces = [piece.removeprefix(header + marker) for piece in texts(output)]
            if failed := scripts.failed_command(as_text(call.arguments), pieces):
                exit_code, printed = failed["exit_code"], as_text(failed.get("output"))
    _check_exit(call, exit_code, printed)


def _read_end(call: ToolExchange, about: dict[str, Any]) -> None:
    if call.arguments is None:
        command = about.get("command")
        call.arguments = {"command": command} if command else as_dict(about.get("invocation") or about).get("arguments")
    call.changes = reported_changes(about.get("changes")) or call.changes
    result = as_dict(about.get("result"))
    answer = as_dict(result.get("Ok", result))
    printed = (
        first_text(about, "aggregated_output", "stderr", "stdout")
        or "\n".join(texts(answer.get("content")))
        or as_text(result.get("Err"))
        or as_text(as_dict(about.get("error")).get("message"))
    )
    if call.output is None:
        call.output = printed
    call.status = call.status or Status.DONE
    _check_exit(call, about.get("exit_code"), printed)
    refused = about.get("success") is False or about.get("status") in ("failed", "declined")
    if refused or "Err" in result or answer.get("isError"):
        call.fail(printed or as_text(about.get("status")) or "failed")


def _check_exit(call: ToolExchange, exit_code: object, printed: str) -> None:
    if (code := as_exit_code(exit_code)) is not None:
        call.exit_code = call.exit_code or code
    if code:
        call.fail(failure_line(printed, code))
