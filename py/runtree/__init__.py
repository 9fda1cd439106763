"""Runtree: what an AI agent did, run by run. `load` reads traces for a script."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from runtree.api import (
        Event,
        Finding,
        Library,
        NoRunsError,
        Run,
        RuntreeError,
        Session,
        Skipped,
        Totals,
        Variant,
        load,
    )

__version__ = "0.1.0"
__all__ = [
    "Event",
    "Finding",
    "Library",
    "NoRunsError",
    "Run",
    "RuntreeError",
    "Session",
    "Skipped",
    "Totals",
    "Variant",
    "load",
]


def __getattr__(name: str) -> object:
    """Import the library when a script first asks for it, since the readers are slow to import."""
    if name not in __all__:
        raise AttributeError(f"module 'runtree' has no attribute {name!r}")
    import runtree.api

    return getattr(runtree.api, name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
