"""What the harness's tools do."""

import re

from runtree.formats.meanings import DELEGATES, EDITS, READS, RUNS, SEARCHES, WRITES, Tools

TOOLS: Tools = {
    "shell": RUNS,
    "read": READS,
    "edit": EDITS,
    "write": WRITES,
    **dict.fromkeys(("ls", "find", "grep"), SEARCHES),
    "task": DELEGATES,
}

_EXIT_LINE = re.compile(r"^Workdir: .*\nExit code: (-?\d{1,10}) \(", re.MULTILINE)


def exit_code_of(output: str) -> int | None:
    found = _EXIT_LINE.search(output.partition("\nstdout:\n")[0])
    return int(found[1]) if found else None
