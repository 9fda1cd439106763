"""How calls and runs end, by the same rules in every format."""

from runtree.model import Event, Flag, Status

# A later run has begun, which settles how this one ended. No checksum is this large.
FOLLOWED_MARK = 2**32

_CUT_OFF = "The answer was cut off at the output limit", Flag.LIMIT_REACHED
_FULL = "The answer was cut off by a full context window", Flag.LIMIT_REACHED
_REFUSED = "The model refused to answer", 0
# By each provider's word for why a model stopped.
_BAD_STOPS = {
    **dict.fromkeys(("max_tokens", "length", "max_output_tokens"), _CUT_OFF),
    **dict.fromkeys(("model_context_window_exceeded", "model_length"), _FULL),
    **dict.fromkeys(("refusal", "content_filter"), _REFUSED),
}


def is_bad_stop(reason: str) -> bool:
    return reason in _BAD_STOPS


def describe_stop(call: Event, reason: str) -> None:
    """Fail a model call that stopped short of its answer."""
    if reason in _BAD_STOPS:
        call.error, flags = _BAD_STOPS[reason]
        call.status, call.flags = Status.FAILED, call.flags | flags


def open_run_status(followed: bool, is_complete: bool = False) -> Status:
    """The status of a run that has not ended. `is_complete` says that its source is no longer being written."""
    if followed:
        return Status.INTERRUPTED
    return Status.UNKNOWN if is_complete else Status.RUNNING
