"""What a span tells of its run's setup."""

from runtree.formats.otlp import dialects
from runtree.formats.otlp.chat import content_of, instructions_in
from runtree.formats.otlp.fields import Json, first
from runtree.formats.otlp.parts import blocks_in, structure
from runtree.formats.otlp.span import Span
from runtree.formats.setups import tools_in
from runtree.formats.values import as_dict, as_list
from runtree.model import Setup

_TOOLS = ("gen_ai.tool.definitions", "llm.tools.", "llm.request.functions.", "ai.prompt.tools")
_SETTINGS_AS_JSON = ("llm.invocation_parameters", "langfuse.observation.model.parameters")
_SETTING_PREFIXES = ("gen_ai.request.", "ai.settings.")
_NO_SETTINGS = ("model", "model_name", "messages", "tools", "id")


def setup_in(record: Json) -> Setup:
    attributes = Span("", [record]).attributes if "span" in record else {}
    instructions = blocks_in(content_of(attributes, dialects.INSTRUCTIONS))
    instructions = instructions or instructions_in(content_of(attributes, dialects.INPUT))
    settings = as_dict(structure(first(attributes, _SETTINGS_AS_JSON))) | {
        name.removeprefix(prefix): value
        for name, value in attributes.items()
        for prefix in _SETTING_PREFIXES
        if name.startswith(prefix)
    }
    definitions = as_list(content_of(attributes, _TOOLS) or settings.get("tools"))
    return Setup(
        [block.text for block in instructions],
        tools_in([as_dict(as_dict(each).get("tool")).get("json_schema", each) for each in definitions]),
        {name: value for name, value in settings.items() if name not in _NO_SETTINGS},
    )
