"""The one rule by which a source's token counts become a `Usage`, whose input leaves out all that is cached."""

from typing import Any, NamedTuple

from runtree.formats.outline import one_line
from runtree.formats.values import as_count, as_number, as_text
from runtree.model import Usage
from runtree.model.event import STANDARD_TIERS


class Counts(NamedTuple):
    usage: Usage | None = None  # None where no figure is known
    faults: tuple[str, ...] = ()  # to be reported, each with its line


class UsageRule(NamedTuple):
    """What a source calls each figure, and what each includes. A dot in a name leads into an object."""

    input: str
    output: str
    cache_read: str = ""
    cache_write: str = ""
    reads_in_input: bool = False
    writes_in_input: bool = False  # then a source that names no writes has none apart, so they are 0
    further_input: str = ""  # a count that the input leaves out
    further_output: str = ""  # reasoning, only where the output leaves it out
    cache_write_1h: str = ""  # a part of the writes
    cost: str = ""  # in US dollars

    def read(self, fields: object, tier: str | None = None) -> Counts:
        """Read one call's counts. A figure that is absent, or is no count, is unknown."""
        names = [self.input, self.output, self.cache_read, self.cache_write]
        names += [self.further_input, self.further_output, self.cache_write_1h]
        values = [_at(fields, name) if name else None for name in names]
        counts = [None if value is None else as_count(value) for value in values]
        fresh, output, read, written, further_input, further_output, for_an_hour = counts
        is_metered = counts.count(None) < len(counts)
        # Without its input or its output, a part of a call would pass for the whole.
        faults = tuple(
            f"{name} is not a count, so it is unknown"
            for name, value, count in zip(names, values, counts, strict=True)
            if count is None and (value is not None or (is_metered and name and name in names[:2]))
        )

        if self.cost and (stated := _at(fields, self.cost)) is not None and as_number(stated) is None:
            faults += (f"{self.cost} is not a number, so it is unknown",)

        if fresh is not None:
            written = (written or 0) if self.writes_in_input else written
            fresh = uncached(fresh, read if self.reads_in_input else 0, written if self.writes_in_input else 0)
            fresh += further_input or 0
        if output is not None:
            output += further_output or 0
        cost = self._cost(fields, has_tokens=any(counts))
        if not is_metered and cost is None:
            return Counts(None, faults)
        return Counts(Usage(fresh, output, read, written, cost, None, for_an_hour or None, tier), faults)

    def _cost(self, fields: object, has_tokens: bool) -> float | None:
        """The recorded cost, or None.

        Agents write 0 for a model that they cannot price, or on a subscription, so 0 beside tokens is unknown.
        """
        cost = as_number(_at(fields, self.cost)) if self.cost else None
        return None if cost is None or cost < 0 or (has_tokens and not cost) else cost


def uncached(prompt: int, read: int | None, written: int | None) -> int:
    """A prompt's tokens without the cached ones.

    A count that is too small to include them is the provider's own, and stays.
    """
    cached = (read or 0) + (written or 0)
    return prompt - cached if cached <= prompt else prompt


def anthropic_tier(usage: dict[str, Any]) -> str | None:
    """What made a call dearer or cheaper. Of several things, the one that changes the price most."""
    region = "US-only" if usage.get("inference_geo") == "us" else ""
    named = as_text(usage.get("speed")), as_text(usage.get("service_tier")), region
    return next((one_line(tier) for tier in named if tier not in STANDARD_TIERS), None)


def _at(fields: object, name: str) -> object:
    if "." not in name:
        return fields.get(name) if isinstance(fields, dict) else None
    for key in name.split("."):
        fields = fields.get(key) if isinstance(fields, dict) else None
    return fields


ANTHROPIC = UsageRule(
    "input_tokens",
    "output_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
    cache_write_1h="cache_creation.ephemeral_1h_input_tokens",
)
OPENAI_CHAT = UsageRule(
    "prompt_tokens",
    "completion_tokens",
    "prompt_tokens_details.cached_tokens",
    reads_in_input=True,
    writes_in_input=True,
)
OPENAI_RESPONSES = OPENAI_CHAT._replace(
    input="input_tokens", output="output_tokens", cache_read="input_tokens_details.cached_tokens"
)
