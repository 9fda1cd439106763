"""What a record tells of its run's setup."""

from typing import Any

from runtree.formats.rollout import unwrap
from runtree.formats.setups import settings_in, tools_in
from runtree.formats.values import as_dict
from runtree.model import Setup

_SETTINGS = ("wireApi", "approvalPolicy", "sandboxMode", "temperature", "toolChoice")


def setup_in(record: dict[str, Any]) -> Setup:
    payload = unwrap(record).payload
    request = as_dict(payload.get("request"))
    settings = settings_in(payload | as_dict(payload.get("policy")) | request, *_SETTINGS)
    return Setup(tools=tools_in(request.get("tools")), settings=settings)
