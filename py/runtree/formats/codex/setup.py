"""What a record tells of its run's setup."""

from typing import Any

from runtree.formats.codex import kinds
from runtree.formats.codex.messages import injection_name, texts
from runtree.formats.rollout import unwrap
from runtree.formats.setups import settings_in, tools_in
from runtree.model import Setup

_SETTINGS = ("effort", "summary", "personality", "approval_policy", "sandbox_policy", "service_tier")
_PROJECT_INSTRUCTIONS = ("AGENTS.md", "user_instructions")


def setup_in(record: dict[str, Any]) -> Setup:
    kind, payload = unwrap(record)
    if kind == "session_meta":
        return Setup(tools=tools_in(payload.get("dynamic_tools")))
    if kind == "turn_context":
        return Setup(settings=settings_in(payload, *_SETTINGS))
    said = texts(payload.get("content"))
    if kind == kinds.USER_MESSAGE:
        return Setup([text for text in said if injection_name(text) in _PROJECT_INSTRUCTIONS])
    return Setup(said if kind in kinds.INSTRUCTIONS else ())
