"""What a deletion will do, in words."""

from collections import Counter
from collections.abc import Sequence

from runtree.model import Lineage, Run
from runtree.views.common.figures import counted

# For one child, and for several.
_FATES = {
    Lineage.MISSING_PARENT: ("stays, as an orphan", "stay, as orphans"),
    Lineage.ROOT: ("stays, and becomes a root", "stay, and become roots"),
    Lineage.ATTACHED: ("stays, and moves under another run", "stay, and move under other runs"),
    Lineage.CROSS_SESSION_PARENT: ("stays, linked to another session's run", "stay, linked to other sessions' runs"),
    Lineage.AMBIGUOUS_PARENT: ("stays, with an ambiguous parent", "stay, with ambiguous parents"),
}
_UNMOVED = ("stays where it is", "stay where they are")

LATER_TURNS = "Turns that arrive before you confirm go too."


def extent(runs: Sequence[Run]) -> str:
    return f"This removes {counted(len(runs), 'run')} with {counted(sum(run.event_count for run in runs), 'event')}."


def fates(children: Counter[Lineage]) -> list[str]:
    wordings = Counter(_FATES.get(state, _UNMOVED) for state in children.elements())
    return [f"{counted(times, f'child run {one}', f'child runs {many}')}." for (one, many), times in wordings.items()]
