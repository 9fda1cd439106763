"""The facts by which two exports of one run are compared.

Each fact is marked apart, so that a copy that is still running, is masked, or was reduced to metadata has some of the
full copy's marks and none of its own.
"""

import zlib

from runtree.formats.outline import digest, leaves
from runtree.formats.values import as_count, as_dict, as_id, as_text, as_time
from runtree.formats.webbrain.fields import Data, positive

MASK = "[redacted]"
RUN_FACTS = ("parentRunId", "parentSessionId", "model", "userMessage", "finalContent")
RUN_TOTALS = ("totalInputTokens", "totalOutputTokens", "totalCost")
EVENT_FACTS = frozenset(
    ("content", "toolCalls", "args", "result", "message", "messages", "screenshot_base64", "screenshot_dataUrl")
)


def marks(run: Data, events: list[Data], records: list[bytes]) -> list[int]:
    found = [_mark("run")]
    found += [digest([name, run[name]]) for name in RUN_FACTS if run.get(name) and not _is_masked(run[name])]
    if run.get("status") != "running" and not run.get("feedbackSnapshotIncomplete"):
        found.append(_mark(as_text(run.get("status")), as_time(run.get("endedAt"))))
        found += [_mark(name, total) for name in RUN_TOTALS if (total := positive(run.get(name)))]
    mask = MASK.encode()
    for event, record in zip(events, records, strict=True):
        data = as_dict(event.get("data"))
        place = _mark(as_id(event.get("seq")), as_time(event.get("ts")), event.get("kind"), data.get("name"))
        found.append(place)
        if usage := as_dict(data.get("usage")):
            found.append(_mark(place, as_count(usage.get("prompt_tokens")), as_count(usage.get("completion_tokens"))))
        found += [
            digest([place, name, value])
            for name, value in data.items()
            if name in EVENT_FACTS and value and not (mask in record and _is_masked(value))
        ]
    return found


def _mark(*facts: object) -> int:
    return zlib.crc32(ascii(facts).encode())


def _is_masked(value: object) -> bool:
    return any(MASK in text for text in leaves(value))
