"""What the two kinds of token count say, and which requests only one of them reports."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from runtree.formats.codex import kinds
from runtree.formats.rollout import Entry
from runtree.formats.values import as_count, as_dict, as_id

NAMES = ("input_tokens", "cached_input_tokens", "output_tokens", "cache_write_input_tokens")


def spell(total: object) -> str:
    """A running total as text, which is the same in a copy of the file that writes 12 as 12.0."""
    if not isinstance(total, dict):
        return ""
    names = ("input_tokens", "cached_input_tokens", "output_tokens", "total_tokens")
    return "/".join([str(as_count(total.get(name))) for name in names])


def is_size_only(latest: dict[str, Any]) -> bool:
    """Whether a token count only tells how large the context now is, and reports no call."""
    return as_count(latest.get("input_tokens")) == 0 and as_count(latest.get("output_tokens")) == 0


def uncounted_compactions(entries: Sequence[Entry]) -> set[int]:
    """The positions of the usage records of compaction requests that no token count goes on to report.

    A compaction that the provider makes leaves the running total as it was. One that Codex makes is counted as usual.
    """
    responses = {as_id(payload.get("compaction_response_id")) for kind, payload in entries if kind == "compacted"}
    found = set()
    for position, (kind, payload) in enumerate(entries):
        if kind == kinds.USAGE_RECORD and (response := as_id(payload.get("response_id"))) and response in responses:
            responses.remove(response)
            if not _is_counted_later(entries, position):
                found.add(position)
    return found


def _is_counted_later(entries: Sequence[Entry], position: int) -> bool:
    usage = spell(entries[position].payload.get("usage"))
    for kind, payload in islice(entries, position + 1, None):
        if kind == kinds.USAGE_RECORD:
            break
        if kind == kinds.TOKEN_COUNT and spell(as_dict(payload.get("info")).get("last_token_usage")) == usage:
            return True
    return False
