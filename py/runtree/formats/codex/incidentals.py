"""What does not count when two of Codex's tool calls are compared."""

import re

from runtree.formats.likeness import Incidentals

_LABELS = {
    **dict.fromkeys(("shell", "shell_command", "exec_command"), ("justification",)),
    "update_plan": ("explanation",),
}
_HEADER_STARTS = ("Chunk ID: ", "Command: ", "Exit code: ", "Script ", "Wall time")
_STAMP = re.compile(r"^(?:Chunk ID:|Wall time|Original token count:).*\n|(?<=session ID )\d+|(?<=cell ID )\d+", re.M)
# A script may print a command's whole result, and older versions wrapped every result so.
_STAMP_FIELD = re.compile(r'"(?:chunk_id": ?"\w*"|(?:duration|wall_time)_seconds": ?[\d.e-]+)')


def _bare_result(_: str, result: str) -> str:
    if result.startswith(_HEADER_STARTS):
        header, divider, output = result.partition("Output:\n")
        result = _STAMP.sub("", header) + divider + output
    return _STAMP_FIELD.sub("", result) if '_seconds"' in result else result


INCIDENTALS = Incidentals(_LABELS, _bare_result)
