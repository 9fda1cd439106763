"""What a record tells of its run's setup. Only a lossless trace has the instructions and the tools' definitions."""

from runtree.formats.setups import settings_in, tools_in
from runtree.formats.values import as_dict
from runtree.formats.webbrain.fields import Data
from runtree.model import Setup


def setup_in(record: Data) -> Setup:
    if record.get("kind") != "llm_request":
        return Setup(settings=settings_in(record, "mode", "providerId") | as_dict(record.get("runtimeConfig")))
    request = as_dict(record.get("data"))
    return Setup(
        tools=tools_in(request.get("tools")), settings=settings_in(request, "toolsCount", "requestedMaxTokens")
    )
