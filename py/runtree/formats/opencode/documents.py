"""Sessions in JSON: an export, or the folder that has a file for each session, message and part."""

from collections.abc import Iterator

from runtree.formats.limits import load_object
from runtree.formats.opencode.messages import Record
from runtree.formats.opencode.sessions import Session, in_order
from runtree.formats.source import Source
from runtree.formats.values import as_dict, as_list, as_text


def recognise(source: Source) -> bool:
    return any(_is_export(record) or _is_session_file(record) for record in source.opening)


def sessions(source: Source) -> Iterator[Session]:
    for number, record in enumerate(source.objects(), 1):
        if _is_export(record):
            yield Session(record["info"], _exported(record, source))
        elif _is_session_file(record):
            yield Session(record, _in_folder(record["id"], source))
        else:
            source.problems.append(f"record {number} is no session, and was left out")


def _is_export(record: Record) -> bool:
    return _is_session(as_dict(record.get("info"))) and isinstance(record.get("messages"), list)


def _is_session_file(record: Record) -> bool:
    return _is_session(record) and record.keys() >= {"title", "version", "time"} and "messages" not in record


def _is_session(info: Record) -> bool:
    return as_text(info.get("id")).startswith("ses_")


def _exported(export: Record, source: Source) -> list[Record]:
    listed = as_list(export["messages"])
    messages = [each for each in listed if isinstance(each, dict)]
    if left_out := len(listed) - len(messages):
        source.problems.append(f"{export['info']['id']}: messages that are no JSON objects were left out: {left_out}")
    return messages


def _in_folder(session: str, source: Source) -> list[Record]:
    messages = [
        {"info": info, "parts": [part for _, part in _records_in(f"../../part/{name}", source)]}
        for name, info in _records_in(f"../../message/{session}", source)
    ]
    if not messages and "storage/session/" not in source.path:
        source.problems.append("its messages are in other files: import the whole `storage` folder")
    return in_order(messages)


def _records_in(folder: str, source: Source) -> Iterator[tuple[str, Record]]:
    """The JSON records in a folder, each with its file's stem, in the order of their names."""
    for name in source.names_in(folder):
        if name.startswith(".") or not name.endswith(".json") or (data := source.sibling(f"{folder}/{name}")) is None:
            continue
        try:
            record = load_object(data)
        except ValueError as error:
            source.problems.append(f"{folder.removeprefix('../../')}/{name}: {error}")
        else:
            yield name.removesuffix(".json"), record
