"""Whose conversation a file holds, and where its sidecars lie."""

import json
import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from runtree.formats.claude_code.records import BOOKKEEPING, Record
from runtree.formats.limits import load_json
from runtree.formats.source import Source
from runtree.formats.values import as_dict, as_record, as_text

SIDECAR = "runtree-sidecar"  # the type of a record that holds a file from beside the transcript
SIDECAR_START = as_record({"type": SIDECAR}).removesuffix(b"}")

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_SAVED_OUTPUT = re.compile(r"tool-results[/\\](\w[\w.-]*\w)")


def recognises(source: Source) -> bool:
    # An agent that printed a transcript leaves a copy of it among its saved outputs.
    if PurePosixPath(source.path).parent.name == "tool-results":
        return False
    return any(map(_is_ours, source.opening)) and not any(map(_is_foreign, source.opening))


def _is_foreign(record: Record) -> bool:
    """Whether a record is Qwen Code's, which has the same envelope around messages of another shape."""
    message = as_dict(record.get("message"))
    return "systemPayload" in record or ("parts" in message and "content" not in message)


def _is_ours(record: Record) -> bool:
    kind = as_text(record.get("type"))
    if kind in BOOKKEEPING:
        return "sessionId" in record or "leafUuid" in record or "snapshot" in record
    return bool(kind) and "uuid" in record and ("parentUuid" in record or "sessionId" in record)


def side_files(records: list[bytes]) -> dict[str, bytes]:
    found = {}
    for sidecar in (json.loads(record) for record in records if record.startswith(SIDECAR_START)):
        text = json.dumps(sidecar["meta"]) if "meta" in sidecar else as_text(sidecar.get("text"))
        found[PurePosixPath(as_text(sidecar.get("file"))).name] = text.encode(errors="replace")
    return found


@dataclass
class TranscriptFile:
    source: Source
    session: str
    agent: str  # the subagent whose own file this is, if any

    @classmethod
    def of(cls, source: Source) -> "TranscriptFile":
        stem = _stem(source.path)
        first = next((record for record in source.opening if "uuid" in record), {})
        agent = ""
        if first.get("isSidechain") and not _UUID.fullmatch(stem):
            agent = as_text(first.get("agentId")) or (stem.removeprefix("agent-") if stem.startswith("agent-") else "")
        named = PurePosixPath(source.path.rpartition("/subagents/")[0]).name if agent else stem
        if not _UUID.fullmatch(named) and all(record.get("sessionId") != named for record in source.opening):
            named = _last_session(source) or named or stem
        return cls(source, named, agent)

    @property
    def workflow(self) -> str:
        folder = PurePosixPath(self.source.path).parent
        return folder.name if folder.parent.name == "workflows" else ""

    def meta(self) -> tuple[Record, bytes] | None:
        """A subagent's `.meta.json`, and the record that keeps it."""
        name = f"{_stem(self.source.path)}.meta.json"
        if not self.agent or (data := self.source.sibling(name)) is None:
            return None
        try:
            meta = as_dict(load_json(data))
        except ValueError as error:
            self.source.problems.append(f"{name}: {error}")
            return None
        return meta, as_record({"type": SIDECAR, "file": name, "meta": meta})

    def saved_output(self, preview: str) -> tuple[str, bytes] | None:
        """The whole text behind a `<persisted-output>` preview, and the record that keeps it."""
        if not (found := _SAVED_OUTPUT.search(preview)):
            return None
        name = f"tool-results/{found[1]}"
        if not self.agent:
            folder = _stem(self.source.path)
        elif self.workflow:
            folder = "../../.."
        else:
            folder = ".." if PurePosixPath(self.source.path).parent.name == "subagents" else self.session
        if (data := self.source.sibling(f"{folder}/{name}")) is None:
            return None
        text = data.decode(errors="replace")
        return text, as_record({"type": SIDECAR, "file": name, "text": text})


def is_named_for_session(path: str) -> bool:
    return bool(_UUID.fullmatch(_stem(path)))


def _stem(path: str) -> str:
    return PurePosixPath(path).name.partition(".")[0]


def _last_session(source: Source) -> str:
    """The session that a file's last records name. A resumed file opens with another session's records."""
    records = [*source.opening, *source.ending(containing=b'"sessionId"')]
    return next(filter(None, (as_text(record.get("sessionId")) for record in reversed(records))), "")
