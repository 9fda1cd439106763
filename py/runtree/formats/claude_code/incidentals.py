"""What does not count when two of Claude Code's tool calls are compared."""

import re

from runtree.formats.claude_code.spawns import SPAWNING_TOOLS
from runtree.formats.likeness import Incidentals

_LABELS = {
    **dict.fromkeys(("Bash", "PowerShell", "Monitor", "Agent", "Task"), ("description",)),
    **dict.fromkeys(("TaskCreate", "TaskUpdate"), ("activeForm",)),
    "SendMessage": ("summary",),
}
_RECEIPT = re.compile(r"^(?:agentId|agent_id|output_file): .*|^<usage>[^<]*</usage>", re.MULTILINE)
_SAVED_AT = re.compile(r"saved to: .*")


def _bare_result(tool: str, result: str) -> str:
    if result.startswith("<persisted-output>"):
        return _SAVED_AT.sub("", result, count=1)
    if result.startswith("Command running in background with ID: "):
        return result.partition(":")[0]
    return _RECEIPT.sub("", result) if tool in SPAWNING_TOOLS else result


INCIDENTALS = Incidentals(_LABELS, _bare_result)
