"""The tab's readers and analysis for scripts, with no `await`. `import runtree` offers these names."""

from runtree.api.errors import NoRunsError, RuntreeError
from runtree.api.events import Event
from runtree.api.files import Skipped
from runtree.api.library import Library
from runtree.api.loading import load
from runtree.api.results import Finding, Totals
from runtree.api.runs import Run, Session
from runtree.api.variants import Variant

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
