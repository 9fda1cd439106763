"""The sign in the top bar that folders are followed, and its menu."""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum

from markupsafe import Markup

from runtree.model import Problem, Report
from runtree.views.rendering import render

MOST_PROBLEMS = 20


class Phase(StrEnum):
    CATCHING_UP = "catching up"
    LIVE = "live"
    PAUSED = "paused"


@dataclass
class Followed:
    name: str
    is_remembered: bool
    phase: Phase
    cause: str = ""  # of a pause that was not for want of permission
    problems: list[Problem] = field(default_factory=list)

    def note(self, report: Report, read: Collection[str]) -> None:
        """Records a report's problems in this folder. They replace the earlier problems of the files that were read."""
        own = [problem for problem in report.problems if problem.path.startswith(f"{self.name}/")]
        outdated = {*read, *(problem.path for problem in own)}
        self.problems = own + [problem for problem in self.problems if problem.path not in outdated]


def draw(folders: list[Followed]) -> Markup:
    if not folders:
        return Markup()
    paused = [folder for folder in folders if folder.phase is Phase.PAUSED]
    running = [folder for folder in folders if folder.phase is not Phase.PAUSED]
    return render(
        "following/sign.html",
        folders=folders,
        paused=paused,
        names=", ".join(folder.name for folder in running),
        is_catching_up=any(folder.phase is Phase.CATCHING_UP for folder in running),
        problems=sum(len(folder.problems) for folder in folders),
        most=MOST_PROBLEMS,
    )
