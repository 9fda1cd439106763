"""Tables. A terminal gets one that fits its width, and a pipe plain columns."""

import sys
from collections.abc import Iterable, Iterator, Sequence

from runtree.cli.output import NARROWEST_WORDS, console, printable

GAP = 2

Column = Sequence[str]  # its heading, and then its cells


def print_table(rows: Iterable[Sequence[str]], words: int = 0, foremost: str = "") -> None:
    """Prints rows under the headings in the first. The column at `words` is text, and the others are figures.

    Empty columns are left out. In a terminal the `foremost` heading comes second, so that it is in sight however narrow
    that is.
    """
    every = list(zip(*([printable(cell) for cell in row] for row in rows), strict=True))
    columns, text = [column for column in every if any(column[1:])], every[words]
    if sys.stdout.isatty():
        _print_fitted([*columns[:1], *sorted(columns[1:], key=lambda column: column[0] != foremost)], text)
        return
    widths = [max(map(len, column)) for column in columns]
    pads = [str.ljust if column is text else str.rjust for column in columns]
    for cells in zip(*columns, strict=True):
        print((" " * GAP).join(pad(cell, width) for pad, cell, width in zip(pads, cells, widths, strict=True)).rstrip())


def _print_fitted(columns: Sequence[Column], text: Column) -> None:
    """Prints a table as wide as the terminal. Only text is cut: figures with no room go on in a table below."""
    from rich.cells import cell_len
    from rich.table import Table

    terminal = console(sys.stdout)
    for at, part in enumerate(_parts(columns, text, terminal.width)):
        table = Table(box=None, pad_edge=False, padding=(0, GAP // 2), header_style="bold")
        room = terminal.width - sum(_width(column) + GAP for column in part if column is not text)
        for column in part:
            if column is text:
                table.add_column(column[0], width=max(min(room, max(map(cell_len, column))), 1), no_wrap=True)
            else:
                table.add_column(column[0], width=_width(column), justify="right")
        for cells in list(zip(*part, strict=True))[1:]:
            table.add_row(*cells, style="red" if "failed" in cells else None)
        terminal.print(*([""] if at else []), table)


def _parts(columns: Sequence[Column], text: Column, width: int) -> Iterator[list[Column]]:
    """Splits the columns into tables that fit the width. Each begins with the first, which says what a row is."""

    def needs(column: Column) -> int:
        return (min(NARROWEST_WORDS, max(map(len, column))) if column is text else _width(column)) + GAP

    part = list(columns[:1])
    for column in columns[1:]:
        if len(part) > 1 and sum(map(needs, [*part, column])) > width + GAP:
            yield part
            part = [columns[0]]
        part.append(column)
    yield part


def _width(column: Column) -> int:
    """The width that a column needs. Its heading may wrap."""
    return max(map(len, [*column[0].split(), *column[1:]]))
