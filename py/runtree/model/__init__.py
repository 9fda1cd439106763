"""Plain typed data that every layer shares. Times are Unix milliseconds, and None always means unknown."""

from runtree.model.content import Block, Part
from runtree.model.event import Event, Flag, Kind, Status, Usage
from runtree.model.hit import Hit
from runtree.model.lineage import Lineage, Node
from runtree.model.meaning import Action, Change, Effect, Replacement
from runtree.model.recording import FullRun, Recording
from runtree.model.report import Problem, Progress, Report
from runtree.model.run import Links, Offer, Run, Versions
from runtree.model.setup import Setup
from runtree.model.totals import Totals

__all__ = [
    "Action",
    "Block",
    "Change",
    "Effect",
    "Event",
    "Flag",
    "FullRun",
    "Hit",
    "Kind",
    "Lineage",
    "Links",
    "Node",
    "Offer",
    "Part",
    "Problem",
    "Progress",
    "Recording",
    "Replacement",
    "Report",
    "Run",
    "Setup",
    "Status",
    "Totals",
    "Usage",
    "Versions",
]
