"""What Harbor's converters for particular agents put under `extra`, because ATIF has no field for it."""

from collections import defaultdict
from typing import Any

from runtree.formats.outline import one_line
from runtree.formats.values import as_count, as_dict, as_id, as_list, as_text
from runtree.model import Usage
from runtree.model.event import STANDARD_TIERS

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
_ERROR_FLAGS = ("is_error", "tool_result_is_error", "tool_use_is_error")
_STATUS_FIELDS = ("status", "execution_status")
_FAILED = ("error", "failed", "failure")
_SIDECHAIN = "sidechain-"


def cache_writes(extra: Data, prefix: str) -> int | None:
    """Final metrics put the prefix before some of these names, and not before others."""
    fields = extra | as_dict(extra.get("usage_totals"))  # Cursor's
    counts = (as_count(fields.get(prefix + name, fields.get(name))) for name in _CACHE_WRITES)
    return next((count for count in counts if count is not None), None)


def with_rates(usage: Usage, extra: Data) -> Usage:
    """Add what decides the price in Anthropic's usage object, which Claude Code's converter passes on."""
    for_an_hour = as_count(as_dict(extra.get("cache_creation")).get("ephemeral_1h_input_tokens"))
    named = (one_line(as_text(extra.get(name))) for name in ("speed", "service_tier"))
    tier = next((each for each in named if each not in STANDARD_TIERS), None)
    return usage._replace(cache_write_1h=for_an_hour or None, tier=tier)


def keeps_writes_apart(agent: str, extra: Data) -> bool:
    return agent in _WRITES_APART and "cache_write_tokens" in extra


def further_output(agent: str, extra: Data) -> int:
    return (as_count(extra.get("reasoning_tokens")) or 0) if agent in _REASONING_APART else 0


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
    """Not the agent's own id: a trial's folder also holds Claude Code's files, whose run has that one."""
    return agent_id and _SIDECHAIN + agent_id


def _metadata(call_or_result: Data) -> Data:
    return as_dict(as_dict(call_or_result.get("extra")).get("tool_result_metadata"))
