"""Printing: as much as was asked for, as text that cannot control the terminal, and fitted to it if there is one."""

import argparse
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, TYPE_CHECKING, NamedTuple, Self, TypeVar

if TYPE_CHECKING:
    from rich.console import Console

T = TypeVar("T")

NARROWEST_WORDS = 14  # to which a text is cut
HANGING = "    "


def printable(text: str) -> str:
    """The text with its control codes escaped, so that a trace cannot steer the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def warn(warning: str) -> None:
    print(f"runtree: warning: {printable(warning)}", file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


class Entry(NamedTuple):
    """One line of a list. A terminal that is too narrow for it cuts only the text."""

    head: str  # its indent and its name, which the next command may need whole
    text: str
    tail: str = ""


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line).rstrip())


def print_entries(entries: Iterable[Entry]) -> None:
    shown = (Entry(*map(printable, entry)) for entry in entries)
    if not sys.stdout.isatty():
        print_lines(map("".join, shown))
        return
    width = console(sys.stdout).width
    print_lines(line for entry in shown for line in _fitted(entry, width))


def print_sentences(sentences: Iterable[str]) -> None:
    """Print lines of which no word may be lost. A terminal folds each between words, with a hanging indent."""
    if not sys.stdout.isatty():
        print_lines(sentences)
        return
    width = console(sys.stdout).width
    print_lines(line for sentence in sentences for line in _folded(printable(sentence), width))


def _fitted(entry: Entry, width: int) -> Iterator[str]:
    from rich.cells import cell_len, set_cell_size

    head, text, tail = entry
    room = width - cell_len(head + tail)
    if room < min(cell_len(text), NARROWEST_WORDS):
        yield head
        head = " " * min(len(head) - len(head.lstrip()), width // 4) + HANGING
        text, room = text.lstrip(), max(width - cell_len(head + tail), NARROWEST_WORDS)
    if cell_len(text) > room:
        text = set_cell_size(text, room - 1).rstrip() + "…"
    if line := (head + text + tail).rstrip():
        yield from _folded(line, width)


def _folded(line: str, width: int) -> list[str]:
    from rich.cells import cell_len
    from rich.text import Text

    if cell_len(line) <= width:
        return [line]
    first, *rest = Text(line).wrap(console(sys.stdout), max(width - len(HANGING), 1))
    return [first.plain, *(HANGING + each.plain for each in rest)]


def console(stream: IO[str]) -> "Console":
    from rich.console import Console  # slow to import, and a pipe needs none

    colours = None if os.environ.get("NO_COLOR") else "auto"
    return Console(file=stream, color_system=colours, markup=False, emoji=False, highlight=False)  # type: ignore[arg-type]


def count(word: str) -> int:
    if not word.isdecimal():
        raise argparse.ArgumentTypeError("must be a whole number")
    return int(word)


def add_page_options(parser: argparse.ArgumentParser, noun: str, default: int, *, bounds_json: bool = True) -> None:
    """Adds --limit, --offset and --all.

    Without `bounds_json`, JSON is whole unless a limit is given, as programs that read an older command expect.
    """
    usual = f"default: {default}" + ("" if bounds_json else ", but JSON is whole")
    group = parser.add_argument_group("how much")
    group.add_argument("--limit", type=count, metavar="N", help=f"print at most N {noun} ({usual})")
    group.add_argument("--offset", type=count, default=0, metavar="N", help="begin after the first N")
    group.add_argument("--all", action="store_true", help="print everything")
    parser.set_defaults(page_noun=noun, usual_limit=default, bounds_json=bounds_json)


class Paging(NamedTuple):
    """The part of a long result that is to be printed."""

    noun: str
    start: int = 0
    end: int | None = None

    @classmethod
    def asked(cls, arguments: argparse.Namespace) -> Self:
        is_bounded = arguments.bounds_json or not arguments.json
        limit = arguments.usual_limit if arguments.limit is None and is_bounded else arguments.limit
        end = None if arguments.all or limit is None else arguments.offset + limit
        return cls(arguments.page_noun, arguments.offset, end)

    def of(self, items: Sequence[T]) -> Sequence[T]:
        return items[self.start : self.end]

    def omitted(self, total: int) -> dict[str, int]:
        """The JSON field that counts what is left out. Empty if nothing is."""
        left_out = total - len(self.of(range(total)))
        return {"omitted": left_out} if left_out else {}

    def tell_rest(self, total: int, *, is_json: bool = False, is_counted: bool = True) -> None:
        """Says how to get what follows, if anything does. Standard output is kept clean for JSON."""
        if self.end is not None and self.end < total:
            rest = f"{total - self.end:,} more {self.noun}" if is_counted else f"more {self.noun}"
            notice = f"… {rest}: add --offset {self.end} for the next, or --all"
            print(notice, file=sys.stderr if is_json else sys.stdout, flush=True)
            if not (is_json or sys.stdout.isatty()):
                # A filter such as `grep` drops that line.
                warn("the output is cut short; --all prints it whole")
