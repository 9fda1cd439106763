"""The Compare view, and the menu that leads to it."""

from collections.abc import Sequence
from functools import partial

from markupsafe import Markup

from runtree.analysis.compare import figures
from runtree.analysis.compare.alignment import Stage
from runtree.analysis.compare.folding import Fold
from runtree.analysis.compare.passages import Section, setup_section
from runtree.analysis.variants.answers import Offer
from runtree.model import Run
from runtree.views.address import Address, Hrefs
from runtree.views.common import diff
from runtree.views.compare import overview, wording
from runtree.views.compare.board import CALLS_PER_PAGE, ComparisonBoard
from runtree.views.rendering import render
from runtree.views.variants import wording as variants

SHOWN_CHARACTERS = 4_000  # of a text that there is nothing to mark in


def comparing(hrefs: Hrefs, a: str, b: str) -> Address:
    """The address that compares the runs with these keys."""
    run_id, key = hrefs.names(b)
    return hrefs.run(a, compare=run_id, compare_key=key)


def element_id(item: int | Fold) -> str:
    return f"compare-fold-{item.start}" if isinstance(item, Fold) else f"compare-pair-{item}"


def draw(
    board: ComparisonBoard, hrefs: Hrefs, opened: Markup, *, has_gaps: bool = False, setup_fault: str = ""
) -> Markup:
    """Draws the comparison.

    `opened` is what `open_row` drew, and `has_gaps` means that some descendants could not be loaded.
    """
    comparison = board.comparison
    a, b = comparison.a.runs[0], comparison.b.runs[0]
    return render(
        "compare/page.html",
        board=board,
        hrefs=hrefs,
        a=a,
        b=b,
        swapped=comparing(hrefs, b.key, a.key),
        verdict=wording.verdict(comparison),
        totals=[each for each in figures.overall(comparison.a, comparison.b) if wording.is_telling(each)],
        marks=overview.marks(comparison),
        opened=opened,
        has_gaps=has_gaps,
        setup_fault=setup_fault,
        of_step=figures.of_step,
        most_calls=CALLS_PER_PAGE,
        wording=wording,
    )


def open_row(board: ComparisonBoard, hrefs: Hrefs, sections: Sequence[Section]) -> Markup:
    row = board.comparison.rows[board.position]
    if board.position == 0 and (setup := setup_section(board.comparison.setup)).passages:
        sections = [setup, *sections]
    spent = figures.of_step(row) if row.stage is Stage.STEP else ()
    diffs = sum(bool(a and b and a != b) for section in sections for _, a, b in section.passages)
    return render(
        "compare/open_row.html",
        board=board,
        hrefs=hrefs,
        row=row,
        call_count=len(row.calls),
        sections=sections,
        spent=[each for each in spent if each.a.value is not None or each.b.value is not None],
        side_by_side=partial(diff.side_by_side, among=max(diffs, 1)),
        most_characters=SHOWN_CHARACTERS,
        wording=wording,
    )


def unreadable_row(cause: str) -> Markup:
    return render("common/blank.html", text=cause)


def unavailable(address: Address, cause: str) -> Markup:
    back = address.but(compare="", compare_key="", event="", inside="")
    return render("compare/unavailable.html", cause=cause, back=back)


def menu(hrefs: Hrefs, run: Run, offers: Sequence[Offer]) -> Markup:
    def href(offer: Offer) -> Address:
        found = offer.difference
        return (
            comparing(hrefs, found.a, found.b) if found else comparing(hrefs, offer.against or run.key, offer.run.key)
        )

    return render("compare/menu.html", offers=[(offer, href(offer)) for offer in offers], wording=variants)
