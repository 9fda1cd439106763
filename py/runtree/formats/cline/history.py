"""What the model saw of a task: its calls, mostly as XML inside its text, and their results."""

import re
from collections.abc import Iterator

from runtree.formats import builder
from runtree.formats.builder import About, Call, Entry, Item, Result
from runtree.formats.cline.sessions import calls_in
from runtree.formats.cline.tools import Record, blocks_in, images_in, text_in
from runtree.formats.values import as_dict, as_id
from runtree.model import Status

WRAPPER = "modelSaw"  # sets such a message apart from those of a session file

_XML_TOOLS = (
    "access_mcp_resource|apply_diff|ask_followup_question|attempt_completion|browser_action|codebase_search|"
    "execute_command|fetch_instructions|generate_image|insert_content|list_code_definition_names|list_files|"
    "load_mcp_documentation|new_task|plan_mode_respond|read_file|replace_in_file|run_slash_command|search_and_replace|"
    "search_files|switch_mode|update_todo_list|use_mcp_tool|web_fetch|write_to_file"
)
_CALL = re.compile(f"<({_XML_TOOLS})>")
_PARAMETER = re.compile(r"<(\w{1,40})>")
_RESULT = re.compile(r"^\[(\w{1,60})\b.{0,2000}?\] Result:\s*", re.MULTILINE)
_ENVIRONMENT = "<environment_details>"
_MODEL = re.compile(r"<model>([^<>\n]{1,200})</model>")
_PROJECT = re.compile(r"# Current (?:Working|Workspace) Directory \((.{1,500})\) Files")
_EXIT = re.compile(r"Exit code: (-?\d{1,10})\b")
_FAILURES = ("The tool execution failed", "The user denied this operation")


def decode(record: Record) -> Entry:
    """Decode a message of the model's history.

    The display log has the model's words, so only calls and results are taken.
    """
    message = as_dict(record[WRAPPER])
    content = message.get("content")
    if message.get("role") != "user":
        # It is saved only once its tools have ended, so its time is not the response's.
        return Entry([*(calls_in(content) or _xml_calls(text_in(content)))] or [builder.mark("response")])
    results = [_native_result(block) for block in blocks_in(content, "tool_result")] or results_in(text_in(content))
    return Entry([about(text_in(content), "request"), *results], message.get("ts"))


def about(request: str, name: str) -> Item:
    models = _MODEL.findall(request.partition(_ENVIRONMENT)[2])
    return About(name=name, model=models[-1] if models else "")


def project_in(request: str) -> str:
    named = _PROJECT.search(request)
    return named[1] if named else ""


def results_in(request: str) -> list[Result]:
    """The tool result in a request's text, if any.

    A response makes only one call in XML, so all that follows its heading is the result.
    """
    heading = _RESULT.search(request, 0, 5000)
    return [_result(request[heading.end() :].rsplit(_ENVIRONMENT, 1)[0].strip())] if heading else []


def _native_result(block: Record) -> Result:
    result = _result(text_in(block.get("content")))
    result.id, result.blocks = as_id(block.get("tool_use_id")), images_in(block.get("content"))
    result.status = Status.FAILED if block.get("is_error") else result.status
    return result


def _result(text: str) -> Result:
    ending = _EXIT.search(text, 0, 600) if text.startswith("Command execut") else None
    status = Status.FAILED if text.startswith(_FAILURES) else Status.DONE
    return Result(text, status=status, exit_code=int(ending[1]) if ending else None)


def _xml_calls(text: str) -> list[Call]:
    calls = []
    for name, body in _elements(_CALL, text.rpartition("</thinking>")[2] if text.startswith("<thinking>") else text):
        arguments = {key: value.removeprefix("\n") for key, value in _elements(_PARAMETER, body)}
        # Roo nests the files of some tools.
        if "path" not in arguments and (nested := re.findall(r"<path>([^<>]*)</path>", body)) and len(nested) == 1:
            arguments["path"] = nested[0]
        calls.append(Call(name=name, arguments=arguments))
    return calls


def _elements(opening: re.Pattern[str], text: str) -> Iterator[tuple[str, str]]:
    """Each closed element's name and content. It is no real XML: nothing in it is escaped."""
    at, unclosed = 0, set[str]()
    while found := opening.search(text, at):
        name, at = found[1], found.end()
        end = -1 if name in unclosed else text.find(f"</{name}>", at)
        if end >= 0:
            yield name, text[at:end]
            at = end
        else:
            unclosed.add(name)
