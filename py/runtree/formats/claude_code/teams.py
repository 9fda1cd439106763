"""Teammates: named agents that work beside their lead, in a subagent's file or in a session file of their own."""

import re
from typing import NamedTuple

from runtree.formats.claude_code.records import Record
from runtree.formats.values import as_text

_LEAD = "team-lead"
_ADDRESS = re.compile(r"^agent_id: (\S+)", re.MULTILINE)
_NAMED_AGENT = re.compile(r"a(.+)-[0-9a-f]{16}")


class Teammate(NamedTuple):
    name: str = ""
    team: str = ""

    def __str__(self) -> str:
        return f"{self.name}@{self.team}"


def asked_for(arguments: Record) -> Teammate:
    return Teammate(as_text(arguments.get("name")), as_text(arguments.get("team_name")))


def launched(text: str, details: Record) -> Teammate | None:
    """The teammate that a spawning call's result names.

    The CLI may have changed the name that was asked for, to keep it unique.
    """
    address = as_text(details.get("agent_id") or details.get("teammate_id"))
    if not address and text.startswith("Spawned") and (found := _ADDRESS.search(text)):
        address = found[1]
    name, _, team = address.partition("@")
    return Teammate(name, team) if team else None


def author_of(record: Record) -> Teammate | None:
    """The teammate whose own session holds this record. The lead's records name the team as well."""
    name, team = as_text(record.get("agentName")), as_text(record.get("teamName"))
    return Teammate(name, team) if name and team and name != _LEAD else None


def name_of_agent(agent: str, meta: Record) -> str:
    """The name under which a subagent was launched, if any. Without its `.meta.json`, its id may spell it."""
    spelled = _NAMED_AGENT.fullmatch(agent)
    return as_text(meta.get("name")) or (spelled[1] if spelled else "")
