"""The plainer names that a model's name may stand for, once what a tool added to it is taken off."""

import re
from collections.abc import Iterator

LONGEST_NAME = 256
MOST_SUFFIXES = 4

# These run the model on the user's own machine, where no list price holds.
_LOCAL = re.compile(r"(?:ollama(?:_chat)?|lm[-_]?studio|(?:hosted_)?vllm|llama[-_.]?cpp|local)[/:]")
# Only what leaves the price as it is. "-mini", "-pro" and ":free" name another product.
_SUFFIX = re.compile(
    r"""(?: \?.* | -?\[[^\[\]]*\] | -?\([^()]*\) | @[\w.-]+
          | -20\d\d-?\d\d-?\d\d | -\d\d-(?:20)?\d\d | -v\d+:\d+
          | [-:](?:latest|preview|exp|beta|1m|(?:no-?)?thinking|reasoning|none|minimal|low|medium|x?high)
          | :(?:online|nitro|floor|exacto)
        )$""",
    re.VERBOSE,
)
_TIER = re.compile(r"[-:(](ultrafast|fast|priority|flex|batch)(?:-mode)?\)?$")
_DOTTED_PREFIX = re.compile(r"^(?:[a-z][a-z_-]*\.)+(?=[a-z])")
_FAMILY = re.compile(r"(?<=[-_])(?:claude|gpt|gemini|grok)-.*")
_CLAUDE_SIZE = re.compile(r"^(?=(?:opus|sonnet|haiku|fable)-\d)")
_DASHED_VERSION = re.compile(r"(?<=-\d)-(?=\d(?:-|$))")
_COMPACT_DATE = re.compile(r"-(20\d\d)(\d\d)(\d\d)(?=[-:]|$)")


def readings(model: str) -> Iterator[tuple[list[str], str | None]]:
    """Spellings of a model's name to look up, closest first.

    Each list has one more suffix removed, and comes with the tier that a suffix named.
    """
    name, tier = "-".join(model.lower().split()), None
    if len(name) > LONGEST_NAME or _LOCAL.match(name):
        return
    for _ in range(MOST_SUFFIXES + 1):
        spellings = (spelling for tail in _without_prefixes(name) for spelling in _spellings(tail))
        yield list(dict.fromkeys(spellings)), tier
        if suffix := _TIER.search(name):
            tier = suffix[1]
        elif not (suffix := _SUFFIX.search(name)):
            return
        name = name[: suffix.start()].rstrip("-")


def _without_prefixes(name: str) -> Iterator[str]:
    """Spellings of a name without the router, account or region that may stand before the provider and the model."""
    if name.startswith("ft:"):  # a fine-tuned model costs more than the one in its name
        yield f"openai/{name}"
        return
    yield name
    parts = re.sub(r"^([a-z_-]+):", r"\1/", name).split("/")
    yield from ("/".join(parts), f"{parts[0]}/{parts[-1]}", "/".join(parts[-2:]), parts[-1])
    yield _DOTTED_PREFIX.sub("", parts[-1])
    yield from _FAMILY.findall(parts[-1])


def _spellings(name: str) -> Iterator[str]:
    yield name
    yield _COMPACT_DATE.sub(r"-\1-\2-\3", name)
    yield _DASHED_VERSION.sub(".", _CLAUDE_SIZE.sub("claude-", name.replace("_", "-")))
