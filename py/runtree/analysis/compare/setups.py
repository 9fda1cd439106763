"""Whether two runs were set up alike: instructions, model, tools and settings."""

from enum import StrEnum
from typing import NamedTuple

from runtree.model import Run, Setup


class Likeness(StrEnum):
    SAME = "same"
    DIFFERENT = "different"
    UNKNOWN = "unknown"  # a run did not record it


class Aspect(NamedTuple):
    name: str
    a: object  # text or a JSON object; None where it was not recorded
    b: object

    @property
    def likeness(self) -> Likeness:
        if self.a is None or self.b is None:
            return Likeness.UNKNOWN
        return Likeness.SAME if self.a == self.b else Likeness.DIFFERENT


def aspects(run_a: Run, setup_a: Setup, run_b: Run, setup_b: Setup) -> list[Aspect]:
    a, b = _by_name(run_a, setup_a), _by_name(run_b, setup_b)
    return [Aspect(name, a[name] or None, b[name] or None) for name in a]


def _by_name(run: Run, setup: Setup) -> dict[str, object]:
    instructions = "\n\n".join(setup.instructions)
    return {"instructions": instructions, "model": run.model, "tools": setup.tools, "settings": setup.settings}
