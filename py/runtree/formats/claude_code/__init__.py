"""Claude Code's session files, described in docs/formats/claude-code.md.

`transcript` deals a file's lines out to runs, `draft` turns a run's records into events, and `links` names the run's
relatives in other files. `content` decodes one event when someone looks at it.
"""

from runtree.formats.claude_code.content import content
from runtree.formats.claude_code.incidentals import INCIDENTALS
from runtree.formats.claude_code.origin import recognises, side_files
from runtree.formats.claude_code.originals import reassemble
from runtree.formats.claude_code.setup import setup_in
from runtree.formats.claude_code.transcript import NAME, read
from runtree.formats.format import Format, resumed_by
from runtree.formats.location import Home, Location

_LOCATION = Location(
    homes=(Home("~/.claude/projects", {"CLAUDE_CONFIG_DIR": "~/.claude"}),),
    traces=("*.jsonl",),
    side_files=("agent-*.meta.json", "tool-results/*"),
)

FORMAT = Format(
    NAME,
    "Claude Code",
    recognises,
    read,
    content,
    side_files=side_files,
    resume=resumed_by("claude", "--resume"),
    incidentals=INCIDENTALS,
    location=_LOCATION,
    setup=setup_in,
    version=2,
    reassemble=reassemble,
)
