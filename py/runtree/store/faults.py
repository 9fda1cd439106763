"""Telling Runtree's own bugs from bad input. Neither may cost the user the other files or runs."""

import traceback
import warnings

from runtree.formats.limits import InputError


class OwnBug(Warning):
    """A reader failed in a way that no input should cause. The tests raise it."""


def cause_of(error: Exception) -> str:
    """The cause to tell the user. A bug of ours is also issued as a warning, with its traceback."""
    if isinstance(error, InputError):
        return str(error)
    warnings.warn("".join(traceback.format_exception(error)), OwnBug, stacklevel=2)
    return f"Runtree itself failed on this file, and the rest of it was not read ({type(error).__name__}: {error})"
