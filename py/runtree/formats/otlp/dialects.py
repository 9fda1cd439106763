"""What each family of instrumentation calls things. A new dialect is new rows here, and no new code.

One span often mixes several, so each table is in order of preference.
"""

from enum import Enum, auto
from typing import Final, NamedTuple


class Role(Enum):
    AGENT = auto()
    MODEL = auto()
    TOOL = auto()
    OTHER = auto()


class Counts(NamedTuple):
    """One dialect's names for what a call used. Of several names for a figure, the first that is present counts."""

    input: tuple[str, ...]
    output: tuple[str, ...]
    cache_read: tuple[str, ...] = ()
    cache_write: tuple[str, ...] = ()
    input_includes_cache: bool = True
    further_output: tuple[str, ...] = ()  # what the dialect leaves out of its output
    only_with: str | None = None  # its names are too plain to trust without this attribute


def _roles(agent: str = "", model: str = "", tool: str = "") -> dict[str, Role]:
    words = {Role.AGENT: agent, Role.MODEL: model, Role.TOOL: tool}
    return {word: role for role, listed in words.items() for word in listed.split()}


# For each attribute, its values in lower case. Any other value is other work.
ROLES: Final = {
    "gen_ai.operation.name": _roles("invoke_agent", "chat text_completion generate_content", "execute_tool"),
    "openinference.span.kind": _roles("agent", "llm", "tool"),
    "traceloop.span.kind": _roles(agent="agent", tool="tool"),
    "llm.request.type": _roles(model="chat completion"),
    "ai.operationId": _roles(
        model="ai.generatetext.dogenerate ai.generateobject.dogenerate ai.streamtext.dostream ai.streamobject.dostream",
        tool="ai.toolcall",
    ),
    "langfuse.observation.type": _roles("agent", "generation", "tool"),
    "span.type": _roles("interaction", "llm_request", "tool"),  # Claude Code
}

SESSION: Final = (
    "gen_ai.conversation.id",
    "session.id",
    "langfuse.session.id",
    "traceloop.association.properties.session_id",
    "ai.telemetry.metadata.sessionId",
    "gcp.vertex.agent.session_id",
)
AGENT_NAME: Final = ("gen_ai.agent.name", "agent.name", "traceloop.entity.name")
TOOL_NAME: Final = ("gen_ai.tool.name", "tool.name", "traceloop.entity.name", "ai.toolCall.name", "tool_name")
MODEL_NAME: Final = (
    "gen_ai.response.model",
    "ai.response.model",
    "llm.model_name",
    "gen_ai.request.model",
    "ai.model.id",
    "langfuse.observation.model.name",
    "model",
)
RESPONSE_ID: Final = ("gen_ai.response.id", "ai.response.id")

_LANGFUSE_USAGE = "langfuse.observation.usage_details"
_LANGFUSE_COST = "langfuse.observation.cost_details"
# These hold a JSON object, whose fields are read as if they were attributes under the same name.
NESTED: Final = (_LANGFUSE_USAGE, _LANGFUSE_COST)


def _under(prefix: str, names: str) -> tuple[str, ...]:
    return tuple(f"{prefix}.{name}" for name in names.split())


COUNTS: Final = (
    Counts(  # Claude Code
        ("input_tokens",),
        ("output_tokens",),
        ("cache_read_tokens",),
        ("cache_creation_tokens",),
        input_includes_cache=False,
        only_with="span.type",
    ),
    Counts(  # GenAI, old and new, and OpenLLMetry
        _under("gen_ai.usage", "input_tokens prompt_tokens"),
        _under("gen_ai.usage", "output_tokens completion_tokens"),
        _under("gen_ai.usage", "cache_read.input_tokens cache_read_input_tokens"),
        _under("gen_ai.usage", "cache_write.input_tokens cache_creation.input_tokens cache_creation_input_tokens"),
    ),
    Counts(  # OpenInference
        ("llm.token_count.prompt",),
        ("llm.token_count.completion",),
        ("llm.token_count.prompt_details.cache_read",),
        ("llm.token_count.prompt_details.cache_write",),
    ),
    Counts(  # Vercel AI
        _under("ai.usage", "inputTokens promptTokens"),
        _under("ai.usage", "outputTokens completionTokens"),
        _under("ai.usage", "inputTokenDetails.cacheReadTokens cachedInputTokens"),
        _under("ai.usage", "inputTokenDetails.cacheWriteTokens"),
    ),
    Counts(
        _under(_LANGFUSE_USAGE, "input"),
        _under(_LANGFUSE_USAGE, "output"),
        _under(_LANGFUSE_USAGE, "input_cached_tokens input_cache_read cache_read_input_tokens"),
        _under(_LANGFUSE_USAGE, "input_cache_creation cache_creation_input_tokens"),
        input_includes_cache=False,
        further_output=_under(_LANGFUSE_USAGE, "output_reasoning_tokens"),
    ),
)
# Dollars: the sum of the first group of which any is present.
COSTS: Final = (
    ("gen_ai.usage.cost",),
    ("llm.cost.total",),
    ("llm.cost.prompt", "llm.cost.completion"),
    _under(_LANGFUSE_COST, "total"),
    _under(_LANGFUSE_COST, "input output"),
)
# A span with one of these reports its own usage, not a sum of its descendants'.
OWN_USAGE: Final = ("runtree.usage.scope", "webbrain.run.id")

# A span has failed if its status says so, or if it has one of these attributes; None stands for any value.
FAILURES: Final = {"error.type": None, "langfuse.observation.level": "ERROR"}
ERROR_TEXT: Final = ("error.message", "langfuse.observation.status_message", "error.type")
# A link names the span's parent if it has one of these.
PARENT_LINKS: Final = {
    "opentracing.ref_type": "child_of",
    "runtree.parent.run.id": None,
    "webbrain.parent.run.id": None,
}

# Content. A name that ends in a dot is a list, flattened into many attributes.
_ANY_INPUT = ("input.value", "traceloop.entity.input", "langfuse.observation.input")
_ANY_OUTPUT = ("output.value", "traceloop.entity.output", "langfuse.observation.output")
INSTRUCTIONS: Final = ("gen_ai.system_instructions",)
INPUT: Final = (
    "gen_ai.input.messages",
    "llm.input_messages.",
    "gen_ai.prompt.",
    "gen_ai.prompt",
    "ai.prompt.messages",
    "ai.prompt",
    "gcp.vertex.agent.llm_request",
    *_ANY_INPUT,
    "user_prompt",
    "webbrain.user.message",
)
OUTPUT: Final = (
    "gen_ai.output.messages",
    "llm.output_messages.",
    "gen_ai.completion.",
    "gen_ai.completion",
    "ai.response.text",
    "ai.response.object",
    "gcp.vertex.agent.llm_response",
    *_ANY_OUTPUT,
    "final_result",
    "webbrain.final.response",
)
TOOL_CALLS: Final = ("ai.response.toolCalls",)  # where they are kept apart from the output
ARGUMENTS: Final = ("gen_ai.tool.call.arguments", "ai.toolCall.args", "gcp.vertex.agent.tool_call_args", *_ANY_INPUT)
RESULT: Final = ("gen_ai.tool.call.result", "ai.toolCall.result", "gcp.vertex.agent.tool_response", *_ANY_OUTPUT)

# Span events and log records whose attributes are more of their span's.
DETAIL_EVENTS: Final = (
    "gen_ai.client.inference.operation.details",
    "gen_ai.content.prompt",
    "gen_ai.content.completion",
)
# Those that are one message each: the list that it belongs to, and its role.
MESSAGE_EVENTS: Final = {
    **{f"gen_ai.{role}.message": (INPUT[0], role) for role in ("system", "user", "assistant", "tool")},
    "gen_ai.choice": (OUTPUT[0], "assistant"),
}
