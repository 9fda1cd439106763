"""What WebBrain's fields mean: statuses, usage, verdicts and cut values."""

import re
from typing import Any

from runtree.formats.usage import uncached
from runtree.formats.values import as_count, as_dict, as_number, as_text, parsed
from runtree.model import Status, Usage

Data = dict[str, Any]

# A run's records begin with these two, and its events follow in the file's order.
RUN_RECORD, ENVELOPE_RECORD, FIRST_EVENT_RECORD = range(3)
# The ids of the events that the run record stands behind.
TASK, ANSWER, RUN = "task", "answer", "run"

FAILURES = (
    "captcha_manual_required",
    "cost_limit",
    "delivery_recovery_failed",
    "empty_output",
    "error",
    "failed",
    "grounding_unavailable",
    "incomplete_output",
    "loop_stopped",
    "max_steps",
    "placeholder_output",
    "plan_only_output",
    "required_tool_missing",
)
STATUSES = {
    "running": Status.RUNNING,
    **dict.fromkeys(("done", "clarification_required", "scheduled_resume"), Status.DONE),
    **dict.fromkeys(("cancelled", "partial"), Status.INTERRUPTED),
    **dict.fromkeys(FAILURES, Status.FAILED),
}
LIMITS = ("max_steps", "cost_limit")
VERDICTS = {"success": Status.DONE, "error": Status.FAILED, "unknown": Status.UNKNOWN}

# The leading plain fields of a cut object. A nested "success" or "error" says nothing of the call itself.
_LEADING_FIELDS = re.compile(r'\{(?:\s*"\w+"\s*:\s*(?:"(?:[^"\\]|\\.){0,500}"|[\w.+-]+)\s*,){0,20}')
_CUT_FAILURE = re.compile(r'\s*(?:"success"\s*:\s*false|"error"\s*:\s*"((?:[^"\\]|\\.){1,500}))')


def status_of(word: str) -> Status:
    return STATUSES.get(word.strip().lower(), Status.UNKNOWN)


def is_cut(value: object) -> bool:
    return isinstance(value, dict) and value.get("_truncated") is True


def usage_of(reported: object, cost: object = None) -> Usage | None:
    """Read a call's usage. It is the provider's own object, so each count has several spellings."""
    if not isinstance(reported, dict):
        reported = {}
    fields = {**as_dict(reported.get("prompt_tokens_details")), **reported}
    prompt = _first_count(fields, "prompt_tokens", "input_tokens")
    read = _first_count(fields, "cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens")
    written = _first_count(fields, "cache_write_tokens", "cache_creation_input_tokens")
    # Anthropic's own input_tokens is the one count that leaves the cache out.
    if prompt is not None and ("prompt_tokens" in fields or "cache_read_input_tokens" not in fields):
        prompt = uncached(prompt, read, written)
    output = _first_count(fields, "completion_tokens", "output_tokens")
    usage = Usage(prompt, output, read, written, positive(fields.get("cost", cost)))
    return None if usage == Usage() else usage


def positive(value: object) -> float | None:
    """A number above 0, or None. WebBrain writes 0 for a cost or a total that it does not know."""
    number = as_number(value)
    return number if number is not None and number > 0 else None


def verdict(call: Data) -> tuple[Status, str]:
    """How a tool call ended, and why if it failed."""
    result = call.get("result")
    report = {**as_dict(call.get("outcome")), **as_dict(result)}
    if is_cut(result):
        report = {**_report_in(as_text(report.get("head"))), **report}
    status = VERDICTS.get(as_text(call.get("resultStatus")))
    if status is None:
        failed = result is None or report.get("success") is False or report.get("error")
        status = Status.FAILED if failed else Status.DONE
    if status is not Status.FAILED:
        return status, ""
    error = report.get("error")
    causes = (error, as_dict(error).get("message"), call.get("resultErrorCode"), report.get("message"), result)
    unexplained = "No result was recorded" if result is None and "resultStatus" not in call else "The call failed"
    return status, next(filter(None, map(as_text, causes)), unexplained)


def _report_in(head: str) -> Data:
    """What the beginning of a cut result tells of its failure."""
    leading = _LEADING_FIELDS.match(head)
    if not leading:
        return {}
    report = as_dict(parsed(leading[0].removesuffix(",") + "}"))
    if last := _CUT_FAILURE.match(head, leading.end()):
        report |= {"error": last[1]} if last[1] else {"success": False}
    return report


def _first_count(fields: Data, *names: str) -> int | None:
    for name in names:
        if name in fields and (count := as_count(fields[name])) is not None:
            return count
    return None
