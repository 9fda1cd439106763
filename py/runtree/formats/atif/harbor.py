"""What Harbor's converters for particular agents put under `extra`, because ATIF has no field for it."""

import re
from collections import defaultdict
from typing import Any

from runtree.formats.values import as_count, as_dict, as_id, as_list, as_text

Data = dict[str, Any]

_CACHE_WRITES = (
    "cache_creation_input_tokens",
    "cache_write_input_tokens",
    "cache_write_tokens",
    "input_cache_creation",
    "cacheWriteTokens",
)
# The agents whose `cache_write_tokens` are no part of their `prompt_tokens`.
_WRITES_APART = ("opencode", "mimo", "openclaw", "rovodev-cli")
# Those whose `reasoning_tokens` are no part of their `completion_tokens`.
_REASONING_APART = ("opencode", "mimo")
_APART_SINCE = (1, 3, 16)  # the version of OpenCode
_VERSION = re.compile(r"v?(\d{1,9})\.(\d{1,9})\.(\d{1,9})$")
_ERROR_FLAGS = ("is_error", "tool_result_is_error", "tool_use_is_error")
_STATUS_FIELDS = ("status", "execution_status")
_FAILED = ("error", "failed", "failure")
_SIDECHAIN = "sidechain-"


def place_of_cache_writes(extra: Data, prefix: str) -> str:
    """The path of the cache writes within the metrics, or empty.

    Final metrics put the prefix before some of the names, and Cursor's lie a level deeper.
    """
    holders = {"extra.usage_totals": as_dict(extra.get("usage_totals")), "extra": extra}
    places = (
        f"{path}.{spelled}"
        for name in _CACHE_WRITES
        for spelled in (prefix + name, name)
        for path, fields in holders.items()
        if spelled in fields and as_count(fields.get(spelled)) is not None
    )
    return next(places, "") if extra else ""


def keeps_writes_apart(agent: Data, extra: Data) -> bool:
    return agent.get("name") in _WRITES_APART and "cache_write_tokens" in extra


def keeps_reasoning_apart(agent: Data, metrics: Data) -> bool:
    """Whether the output leaves out reasoning. An early OpenCode's includes it, unless it is too small to."""
    version = _VERSION.match(as_text(agent.get("version")))
    if agent.get("name") == "opencode" and version and tuple(map(int, version.groups())) < _APART_SINCE:
        reasoning = as_count(as_dict(metrics.get("extra")).get("reasoning_tokens")) or 0
        return reasoning > (as_count(metrics.get("completion_tokens")) or 0)
    return agent.get("name") in _REASONING_APART


def has_failed(call_or_result: Data) -> bool:
    extra = as_dict(call_or_result.get("extra"))
    return (
        any(extra.get(name) is True for name in _ERROR_FLAGS)
        or any(as_text(extra.get(name)).lower() in _FAILED for name in _STATUS_FIELDS)
        or extra.get("success") is False
        or _metadata(call_or_result).get("is_error") is True
    )


def sidechain_references(result: Data) -> list[Data]:
    """The subagent that a result of Claude Code's reports on, as a reference to its embedded trajectory."""
    agent_id = as_id(as_dict(_metadata(result).get("tool_use_result")).get("agentId"))
    return [{"trajectory_id": _sidechain_id(agent_id)}] if agent_id else []


def with_sidechains_embedded(trajectory: Data) -> Data:
    """Move the steps of Claude Code's subagents, which lie among the main agent's, into trajectories of their own."""
    own, sidechains = [], defaultdict(list)
    for step in as_list(trajectory.get("steps")):
        extra = as_dict(as_dict(step).get("extra"))
        if extra.get("is_sidechain") is True:
            sidechains[_sidechain_id(as_id(extra.get("agent_id")))].append(step)
        else:
            own.append(step)
    if not (own and sidechains):
        return trajectory
    shared = {name: trajectory[name] for name in ("schema_version", "session_id") if name in trajectory}
    children = [
        {**shared, "trajectory_id": child_id, "agent": {"name": "subagent"}, "steps": steps}
        for child_id, steps in sidechains.items()
    ]
    embedded = as_list(trajectory.get("subagent_trajectories"))
    return trajectory | {"steps": own, "subagent_trajectories": embedded + children}


def is_sidechain(trajectory_id: str | None) -> bool:
    return as_text(trajectory_id).startswith(_SIDECHAIN)


def _sidechain_id(agent_id: str | None) -> str | None:
    """The id of an embedded subagent.

    It is not the agent's own, since a trial's folder also holds Claude Code's files, whose run has that one.
    """
    return agent_id and _SIDECHAIN + agent_id


def _metadata(call_or_result: Data) -> Data:
    return as_dict(as_dict(call_or_result.get("extra")).get("tool_result_metadata"))
