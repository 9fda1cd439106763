"""Every clue in a run's records as to which of its calls launched which subagent."""

import re
from dataclasses import dataclass, field

from runtree.formats.claude_code import teams
from runtree.formats.claude_code.records import Record, tagged
from runtree.formats.outline import one_line
from runtree.formats.values import as_text
from runtree.model import Event, Flag, Kind

# A skill launches an agent only if it is set to fork, which shows when an agent is named.
SPAWNING_TOOLS = frozenset({"Task", "Agent", "Workflow", "Skill"})
_DENIED = "The user doesn't want to"
_AGENT_IN_TEXT = re.compile(r"\bagentId: ([\w-]+)")


@dataclass(slots=True)
class Spawn:
    event: Event
    tool_id: str
    prompt: str
    teammate: teams.Teammate
    agent: str = ""
    workflow: str = ""
    rejected: bool = False  # the call was malformed, so nothing ran


@dataclass(slots=True)
class Spawns:
    calls: dict[str, Spawn] = field(default_factory=dict)  # by event id
    notified: dict[str, str] = field(default_factory=dict)  # the spawning call of each task that reported back
    launchers: dict[str, str] = field(default_factory=dict)  # the first event to return each agent

    def add_call(self, event: Event, tool_id: str, arguments: Record) -> None:
        self.calls[event.id] = Spawn(event, tool_id, as_text(arguments.get("prompt")), teams.asked_for(arguments))
        if arguments.get("resume"):
            event.flags |= Flag.LAUNCHED_NOTHING
        if event.name != "Skill":
            event.kind = Kind.SPAWN
            event.preview = one_line(as_text(arguments.get("description"))) or event.preview

    def add_result(self, event: Event, text: str, details: Record) -> None:
        spawn = self.calls[event.id]
        spawn.workflow, spawn.rejected = as_text(details.get("runId")), text.startswith("<tool_use_error>")
        spawn.teammate = teams.launched(text, details) or spawn.teammate
        self.add_agent(event, as_text(details.get("agentId")))
        # The CLI appends the id to the agent's answer, which may itself quote another.
        if not spawn.agent and event.kind is Kind.SPAWN and (named := _AGENT_IN_TEXT.findall(text)):
            spawn.agent = named[-1]
        is_refused = spawn.rejected or (not spawn.agent and text.startswith(_DENIED))
        is_resumed = bool(spawn.agent) and self.launchers.setdefault(spawn.agent, event.id) != event.id
        if is_refused or is_resumed:
            event.flags |= Flag.LAUNCHED_NOTHING

    def add_agent(self, event: Event, agent: str) -> None:
        if agent:
            event.kind = Kind.SPAWN
            self.calls[event.id].agent = agent

    def add_notification(self, text: str) -> None:
        for notification in text.split("<task-notification>")[1:]:
            task, call = tagged(notification, "task-id"), tagged(notification, "tool-use-id")
            if task and call:
                self.notified.setdefault(task, call)
