"""Plain lists of messages, and the agents and benchmarks that save them. See docs/formats/chat-messages.md."""

from collections.abc import Iterator

from runtree.formats.builder import Reader, Thread, side_line
from runtree.formats.chat_messages.agents import TOOLS, bare_result, revise
from runtree.formats.chat_messages.documents import HEADER, conversations, recognises
from runtree.formats.chat_messages.entries import decode, setup_in
from runtree.formats.likeness import Incidentals
from runtree.formats.location import Home, Location
from runtree.formats.source import Source
from runtree.model import Recording

READER = Reader("chat-messages", decode, TOOLS, revise=revise)

_LOCATION = Location(
    homes=(Home("<config>/mini-swe-agent", {"MSWEA_GLOBAL_CONFIG_DIR": "<config>/mini-swe-agent"}, "mini-swe-agent"),),
    traces=("*.traj.json", "*.traj"),
    hint="OpenAI or Anthropic messages in JSON; trajectories of SWE-agent and tau-bench",
)


def read(source: Source) -> Iterator[Recording]:
    for header, records in conversations(source):
        # What stands beside the list changes as the list grows, so it is held as a side file is.
        thread = Thread(header["id"], is_complete=not header["writesEnd"], side_lines=[side_line(HEADER, header)])
        # With no ids to go by, two lists that differ may be two attempts, so neither replaces the other.
        yield from READER.read_records(source, thread, records, is_rewritten=False)


FORMAT = READER.format(
    "Message list",
    recognises,
    read,
    location=_LOCATION,
    incidentals=Incidentals(bare_result=bare_result),
    setup=setup_in,
)
