"""The Variants view, and the addresses that lead to it and from it."""

from markupsafe import Markup

from runtree.analysis.variants.answers import Answer, Question
from runtree.analysis.variants.differences import Difference
from runtree.analysis.variants.sketches import StrokeKind
from runtree.analysis.variants.splits import FIXED_SPLITS
from runtree.views.address import Address
from runtree.views.common import figures
from runtree.views.rendering import render
from runtree.views.variants import wording

OF_FILTER = "all"  # in the address, in place of a run whose task is meant


def question_of(address: Address) -> Question:
    task_of = "" if address.variants == OF_FILTER else address.variants
    return Question(task_of, address.filter, not address.loose, address.split, opened=address.variant)


def comparing(address: Address, difference: Difference) -> Address:
    """The address of a difference in Compare.

    That does not ignore arguments, so from the looser grouping it names the step that is meant.
    """
    compared = address.unselected().but(key=difference.a, compare_key=difference.b)
    if address.loose and (call := difference.call_a or difference.call_b):
        return compared.but(event=call.event or "", inside="" if call.run == difference.a else call.run)
    return compared


def draw(found: Answer, address: Address) -> Markup:
    attributes = [name for name in dict.fromkeys([*found.splits, address.split]) if name and name not in FIXED_SPLITS]
    return render(
        "variants/page.html",
        found=found,
        address=address,
        is_of_task=address.variants != OF_FILTER,
        has_scores=any(row.scores for row in found.rows),
        fixed_splits=FIXED_SPLITS,
        attributes=attributes,
        comparing=comparing,
        wording=wording,
        marked_money=figures.marked_money,
        StrokeKind=StrokeKind,
    )


def waiting(address: Address, progress: tuple[int, int] = (0, 0), fault: str = "") -> Markup:
    """Draws the loading state, or the fault that prevents an answer."""
    return render("variants/waiting.html", address=address, progress=progress, fault=fault)
