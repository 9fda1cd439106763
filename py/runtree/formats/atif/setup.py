"""What a trajectory's header, or a step, tells of its setup."""

from runtree.formats.atif import extras
from runtree.formats.atif.content import Data, step_content
from runtree.formats.setups import settings_in, tools_in
from runtree.formats.values import as_dict
from runtree.model import Kind, Setup


def setup_in(record: Data) -> Setup:
    # Our own exports write every note as a system step, and keep no setup.
    if extras.ours(record):
        return Setup()
    if record.get("source") == "system":
        return Setup([block.text for block in step_content(Kind.NOTE, record)])
    agent = as_dict(record.get("agent"))
    settings = settings_in(agent, "name", "version") | settings_in(record, "reasoning_effort")
    return Setup(tools=tools_in(agent.get("tool_definitions")), settings=settings)
