"""The samples of a log, be it one JSON document, an `.eval` archive, or a sample out of an unpacked one."""

from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from runtree.formats.files import open_zip, read_member
from runtree.formats.limits import InputError, load_object
from runtree.formats.source import Source
from runtree.formats.values import as_dict, as_list

Record = dict[str, Any]

_START = "_journal/start.json"
_HEADER = "header.json"


def recognises(source: Source) -> bool:
    if _is_archive(source):
        return _START.encode() in source.head or source.path.lower().endswith(".eval")
    first = source.opening[0] if source.opening else {}
    is_log = "version" in first and as_dict(first.get("eval")).keys() >= {"task", "model"}
    return (is_log and not source.path.endswith((f"/{_START}", f"/{_HEADER}"))) or _is_sample(first)


def samples(source: Source) -> Iterator[tuple[Record, Record]]:
    """Each sample, with the part of its log's header that does not change while the log grows."""
    if _is_archive(source):
        with open_zip(source.stream) as archive:
            yield from _archived(archive, source.problems)
        return
    for document in source.objects():
        if _is_sample(document):
            yield _lasting(_beside(source)), document
            continue
        found = as_list(document.get("samples"))
        source.problems += [] if found else [_why_empty(document)]
        for number, sample in enumerate(found, 1):
            if isinstance(sample, dict):
                yield _lasting(document), sample
            else:
                source.problems.append(f"sample {number}: not a JSON object")


def _is_archive(source: Source) -> bool:
    return source.head.startswith(b"PK\x03\x04")


def _is_sample(record: Record) -> bool:
    return record.keys() >= {"id", "epoch", "input", "target", "messages"}


def _archived(archive: ZipFile, problems: list[str]) -> Iterator[tuple[Record, Record]]:
    # An entry that is written again leaves the old one in the archive. Its name then stands for the new one.
    names = dict.fromkeys(archive.namelist())
    if _HEADER not in names and _START not in names:
        raise InputError(f"not an Inspect log: the archive has no {_START}")
    log = _entry(archive, _HEADER if _HEADER in names else _START, problems)
    found = [name for name in names if name.startswith("samples/") and name.endswith(".json")]
    problems += [] if found else [_why_empty(log)]
    for name in found:
        if sample := _entry(archive, name, problems):
            yield _lasting(log), sample


def _entry(archive: ZipFile, name: str, problems: list[str]) -> Record:
    """Read one entry of an archive. A damaged one is reported, and comes back empty."""
    try:
        return load_object(read_member(archive, name))
    except (InputError, ValueError) as error:
        problems.append(f"{name}: {error}")
        return {}


def _beside(source: Source) -> Record:
    try:
        return load_object(source.sibling(f"../{_START}") or b"{}")
    except ValueError as error:
        source.problems.append(f"{_START}: {error}")
        return {}


def _lasting(log: Record) -> Record:
    """The part of a log's header that is stored with every sample. The data set's list of all their ids is left out."""
    about = as_dict(log.get("eval"))
    dataset = {name: value for name, value in as_dict(about.get("dataset")).items() if name != "sample_ids"}
    kept = {"task": None, "model": None} | about | {"dataset": dataset}
    return {"version": log.get("version"), "eval": kept, "plan": log.get("plan")}


def _why_empty(log: Record) -> str:
    error = as_dict(log.get("error")).get("message")
    return f"the log holds no samples; the evaluation failed with {error}" if error else "the log holds no samples"
