"""What each family of instrumentation calls things. A new dialect is new rows here, and no new code.

One span often mixes several, so each table is in order of preference. Usage is in `counts`.
"""

from enum import Enum, auto
from typing import Final


class Role(Enum):
    AGENT = auto()
    MODEL = auto()
    TOOL = auto()
    OTHER = auto()


def _roles(agent: str = "", model: str = "", tool: str = "") -> dict[str, Role]:
    words = {Role.AGENT: agent, Role.MODEL: model, Role.TOOL: tool}
    return {word: role for role, listed in words.items() for word in listed.split()}


# LiteLLM names the operation after the function that was called.
_LITELLM_CALLS = " ".join(
    f"{name} a{name}"
    for name in (
        "completion",
        "text_completion",
        "responses",
        "anthropic_messages",
        "generate_content",
        "generate_content_stream",
    )
)
# For each attribute, its values in lower case. Any other value is other work.
ROLES: Final = {
    "gen_ai.operation.name": _roles("invoke_agent", f"chat {_LITELLM_CALLS}", "execute_tool"),
    "openinference.span.kind": _roles("agent", "llm", "tool"),
    "traceloop.span.kind": _roles(agent="agent", tool="tool"),
    "llm.request.type": _roles(model=f"chat {_LITELLM_CALLS}"),
    "ai.operationId": _roles(
        model="ai.generatetext.dogenerate ai.generateobject.dogenerate ai.streamtext.dostream ai.streamobject.dostream",
        tool="ai.toolcall",
    ),
    "langfuse.observation.type": _roles("agent", "generation", "tool"),
    "langsmith.span.kind": _roles(model="llm", tool="tool"),
    "span.type": _roles("interaction", "llm_request", "tool"),  # Claude Code
}
# Spans that pass for a call, and are none: ADK's sum of parallel results, and LangChain's filling of a template.
NO_CALLS: Final = {"gen_ai.tool.name": "(merged tools)", "langsmith.span.kind": "prompt"}

SESSION: Final = (
    "gen_ai.conversation.id",
    "session.id",
    "langfuse.session.id",
    "traceloop.association.properties.session_id",
    "ai.telemetry.metadata.sessionId",
    "gcp.vertex.agent.session_id",
    # LangSmith's own `session_id` is its project.
    "langsmith.metadata.thread_id",
    "langsmith.metadata.session_id",
    "langsmith.metadata.conversation_id",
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
    "langsmith.metadata.ls_model_name",
    "llm.model",
    "model",
)
RESPONSE_ID: Final = ("gen_ai.response.id", "ai.response.id")

# A span with one of these reports its own usage, not a sum of its descendants'.
OWN_USAGE: Final = ("runtree.usage.scope", "webbrain.run.id")

# A span has failed if its status says so, or if it has one of these attributes; None stands for any value.
FAILURES: Final = {"error.type": None, "langfuse.observation.level": "ERROR", "gen_ai.tool.status": "error"}
INTERRUPTIONS: Final = {"strands.cancellation.type": None, "langsmith.metadata.ls_run_status": None}
# ADK tells of a refused or broken answer only in the response: for each attribute, the fields that stand for it.
FAILING_RESPONSE: Final = "gcp.vertex.agent.llm_response"
RESPONSE_ERRORS: Final = {"error.type": ("error_code", "errorCode"), "error.message": ("error_message", "errorMessage")}
ERROR_TEXT: Final = ("error.message", "langfuse.observation.status_message", "error.type")
# A link names the span's parent if it has one of these.
PARENT_LINKS: Final = {
    "opentracing.ref_type": "child_of",
    "runtree.parent.run.id": None,
    "webbrain.parent.run.id": None,
}

# Content. A name that ends in a dot is a list, flattened into many attributes.
_ANY_INPUT = ("input.value", "traceloop.entity.input", "langfuse.observation.input", "langfuse.trace.input")
_ANY_OUTPUT = ("output.value", "traceloop.entity.output", "langfuse.observation.output", "langfuse.trace.output")
INSTRUCTIONS: Final = ("gen_ai.system_instructions", "system_prompt")
INPUT: Final = (
    "gen_ai.input.messages",
    "llm.input_messages.",
    "gen_ai.prompt.",
    "gen_ai.prompt",
    "ai.prompt.messages",
    "ai.prompt",
    "gcp.vertex.agent.llm_request",
    *_ANY_INPUT,
    "gen_ai.agent.input",
    "gcp.vertex.agent.data",
    "llm.prompts",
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
    "llm.completions",
    "final_result",
    "webbrain.final.response",
)
TOOL_CALLS: Final = ("ai.response.toolCalls",)  # where they are kept apart from the output
ARGUMENTS: Final = (
    "gen_ai.tool.call.arguments",
    "ai.toolCall.args",
    "gcp.vertex.agent.tool_call_args",
    *_ANY_INPUT,
    "gen_ai.prompt",
    "gen_ai.input.messages",
)
RESULT: Final = (
    "gen_ai.tool.call.result",
    "ai.toolCall.result",
    "gcp.vertex.agent.tool_response",
    *_ANY_OUTPUT,
    "gen_ai.completion",
    "gen_ai.output.messages",
)

EVENT_NAME: Final = ("event.name", "event_name")  # where a log record has no name of its own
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
    # LiteLLM's log records, which have a body.
    "gen_ai.content.prompt": (INPUT[0], "user"),
    "gen_ai.content.completion": (OUTPUT[0], "assistant"),
}
# On a tool's span, Strands writes the arguments and the result as these.
TOOL_EVENTS: Final = {"gen_ai.tool.message": ARGUMENTS[0], "gen_ai.choice": RESULT[0]}
WITHHELD: Final = "<elided>"  # ADK's content, where it was told not to record any
