"""What each family of instrumentation calls tokens, cost and service tier. Each table is in order of preference."""

import re
from typing import Final, NamedTuple


class Counts(NamedTuple):
    """One dialect's names for what a call used. Of several names for a figure, the first above zero counts."""

    input: tuple[str, ...]
    output: tuple[str, ...]
    cache_read: tuple[str, ...] = ()
    cache_write: tuple[str, ...] = ()
    input_includes_cache: bool = True
    # The names of what the dialect leaves out of its input and its output, other than the cache.
    further_input: re.Pattern[str] | None = None
    further_output: re.Pattern[str] | None = None
    total: tuple[str, ...] = ()  # where the input's parts may overlap, it is this less the output
    only_with: tuple[str, ...] = ()  # its names are too plain to trust without one of these


def _names(names: str, under: str = "") -> tuple[str, ...]:
    return tuple(f"{under}.{name}" if under else name for name in names.split())


_LANGCHAIN_READS = "cache_read priority_cache_read flex_cache_read"
_LANGCHAIN_DETAILS = "gen_ai.usage.input_token_details"
_LANGFUSE_COST = "langfuse.observation.cost_details"
# These hold an object, as JSON or as Python prints it, whose fields are read as attributes under the same name.
NESTED: Final = (_LANGCHAIN_DETAILS, _LANGFUSE_COST)

IN_ATTRIBUTES: Final = (
    Counts(  # Claude Code
        ("input_tokens",),
        ("output_tokens",),
        ("cache_read_tokens",),
        ("cache_creation_tokens",),
        input_includes_cache=False,
        only_with=("span.type",),
    ),
    Counts(  # GenAI, old and new, with what OpenLLMetry, Strands and LangSmith add
        _names("input_tokens prompt_tokens", "gen_ai.usage"),
        _names("output_tokens completion_tokens", "gen_ai.usage"),
        _names("cache_read.input_tokens cache_read_input_tokens", "gen_ai.usage")
        + _names(_LANGCHAIN_READS, _LANGCHAIN_DETAILS),
        _names("cache_write.input_tokens cache_creation.input_tokens", "gen_ai.usage")
        + _names(
            "cache_creation_input_tokens cache_write_input_tokens input_token_details.cache_creation", "gen_ai.usage"
        ),
    ),
    Counts(  # OpenInference
        ("llm.token_count.prompt",),
        ("llm.token_count.completion",),
        ("llm.token_count.prompt_details.cache_read",),
        ("llm.token_count.prompt_details.cache_write",),
    ),
    Counts(  # Vercel AI
        _names("inputTokens promptTokens", "ai.usage"),
        _names("outputTokens completionTokens", "ai.usage"),
        _names("inputTokenDetails.cacheReadTokens cachedInputTokens", "ai.usage"),
        _names("inputTokenDetails.cacheWriteTokens", "ai.usage"),
    ),
    Counts(("llm.token.counts.prompt",), ("llm.token.counts.completion",)),  # LiteLLM, for Langtrace
)

# These hold a whole usage object, in one of the shapes of `IN_OBJECTS`.
OBJECTS: Final = (
    "langfuse.observation.usage_details",
    "langsmith.usage_metadata",
    "langsmith.metadata.usage_metadata",
    "metadata.usage_object",  # LiteLLM
)
# These hold a model's response, with such an object somewhere in it under one of `RESPONSE_FIELDS`.
RESPONSES: Final = ("gcp.vertex.agent.llm_response", "gen_ai.completion")
RESPONSE_FIELDS: Final = ("usage_metadata", "usageMetadata")

IN_OBJECTS: Final = (
    Counts(  # Langfuse's own, in which each detail is taken out of the input or the output
        ("input",),
        ("output",),
        _names("input_cached_tokens cache_read_input_tokens cached_content_token_count")
        + tuple(f"input_{name}" for name in _names(_LANGCHAIN_READS)),
        _names("input_cache_creation input_cache_creation_tokens input_cache_write_tokens cache_creation_input_tokens"),
        input_includes_cache=False,
        further_input=re.compile("input_(?!priority|.*cache|ephemeral).*"),
        further_output=re.compile("output_(?!priority).*|thoughts_token_count"),
        total=("total",),
    ),
    Counts(  # OpenAI's Chat Completions, with what LiteLLM adds
        _names("prompt_tokens promptTokens"),
        _names("completion_tokens completionTokens"),
        _names("prompt_tokens_details.cached_tokens cache_read_input_tokens prompt_cache_hit_tokens"),
        _names("cache_write_tokens cache_creation_tokens", "prompt_tokens_details")
        + _names("cache_creation_input_tokens"),
        only_with=_names("prompt_tokens promptTokens completion_tokens completionTokens"),
    ),
    Counts(  # Anthropic
        ("input_tokens",),
        ("output_tokens",),
        ("cache_read_input_tokens",),
        ("cache_creation_input_tokens",),
        input_includes_cache=False,
        only_with=("cache_read_input_tokens", "cache_creation_input_tokens"),
    ),
    Counts(  # OpenAI's Responses, and LangChain
        ("input_tokens",),
        ("output_tokens",),
        ("input_tokens_details.cached_tokens", *_names(_LANGCHAIN_READS, "input_token_details")),
        ("input_tokens_details.cache_write_tokens", "input_token_details.cache_creation"),
    ),
    Counts(  # Gemini
        _names("prompt_token_count promptTokenCount"),
        _names("candidates_token_count candidatesTokenCount"),
        _names("cached_content_token_count cachedContentTokenCount"),
        ("cache_creation_input_tokens",),
        further_input=re.compile("tool_use_prompt_token_count|toolUsePromptTokenCount"),
        further_output=re.compile("thoughts_token_count|thoughtsTokenCount"),
    ),
    Counts(  # Bedrock
        ("inputTokens",),
        ("outputTokens",),
        ("cacheReadInputTokens",),
        ("cacheWriteInputTokens",),
        input_includes_cache=False,
    ),
)

# Anthropic's cache writes by how long they are kept. Every dialect keeps these endings.
SHORT_WRITES: Final = "ephemeral_5m_input_tokens"
LONG_WRITES: Final = "ephemeral_1h_input_tokens"

# Dollars: the sum of the first group of which any is present. A name that ends in a dot stands for all under it.
COSTS: Final = (
    ("gen_ai.usage.cost",),
    ("gen_ai.cost.total_cost",),
    ("litellm.cost.total",),
    ("llm.cost.total",),
    ("llm.response.cost",),
    ("llm.cost.prompt", "llm.cost.completion"),
    (f"{_LANGFUSE_COST}.total",),
    (f"{_LANGFUSE_COST}.",),
)
COSTS_IN_OBJECTS: Final = (("total_cost",), ("input_cost", "output_cost"), ("cost",))

TIER: Final = (
    *(f"{family}.response.service_tier" for family in ("gen_ai", "openai", "gen_ai.openai")),
    *(f"{family}.request.service_tier" for family in ("gen_ai", "openai", "gen_ai.openai")),
    "langsmith.metadata.service_tier",
    "service_tier",
)
# LangChain tells the tier only by naming a detail after it.
TIER_IN_NAME: Final = re.compile(r"(?:input_|input_token_details\.)(priority|flex)$")

# A model call with such an attribute, and with no usage that the tables can read, gets a warning.
LOOKS_LIKE_USAGE: Final = re.compile(
    r"(?!.*(max|limit|budget|request|estimate))(.*(usage|token.?count)|.*tokens$)", re.I
)

# LangSmith copies a message's usage onto every step that merely passes the message on.
ECHOING_KINDS: Final = ("langsmith.span.kind", ("chain", "parser", "prompt", "tool"))
ECHOED_MESSAGE: Final = re.compile(r'"AIMessage(Chunk)?"|"type": ?"ai"')
