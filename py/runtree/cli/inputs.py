"""From the paths on a command line to a store."""

import argparse
import sys
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from runtree.analysis.family import Family
from runtree.api import Library, RuntreeError, files, load
from runtree.formats.files import File
from runtree.model import Run
from runtree.store.database import Database

CommandError = RuntreeError  # ends the command with its one line


def take_paths(arguments: argparse.Namespace, rest: list[str]) -> list[str]:
    """Add to a command's paths those that argparse left over because an option came between. Returns what remains."""
    if "paths" not in arguments or any(word.startswith("-") for word in rest):
        return rest
    arguments.paths = [*arguments.paths, *map(Path, rest)]
    return []


def path_and_run(name: str) -> tuple[Path, str | None]:
    """Of `PATH#RUN_ID`. Both a file's name and a run's id may hold a `#`."""
    cuts = [at for at, letter in enumerate(name) if letter == "#"]
    if not cuts or Path(name).exists():
        return Path(name), None
    cut = next((at for at in cuts if Path(name[:at]).exists()), cuts[-1])
    return Path(name[:cut]), name[cut + 1 :]


def with_subagents(path: Path) -> list[Path]:
    """Subagents are often kept in a folder that is named after the file."""
    return [path, path.with_suffix("")] if path.is_file() and path.with_suffix("").is_dir() else [path]


def named_run(among: Family, path: Path, run_id: str) -> Run:
    named = [run for run in among.runs if run.id == run_id]
    if len(named) != 1:
        holders = f"{len(named)} runs have" if named else "no run has"
        raise CommandError(f"{path}: {holders} the id {run_id}; `runtree tree` lists the runs")
    return named[0]


def files_at(paths: Iterable[Path]) -> Iterator[File]:
    return files.files_at(paths, lambda skipped: warn(str(skipped)))


def printable(text: str) -> str:
    """Trace text must not reach a terminal as control codes."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def loaded(paths: Sequence[Path]) -> Library:
    """The library of these files and folders. Warns of what it left out, and fails if that is everything."""
    library = load(*paths)
    for skipped in library.skipped:
        if not skipped.expected:
            warn(str(skipped))
    return library


@asynccontextmanager
async def imported(paths: list[Path]) -> AsyncIterator[Database]:
    """The store behind `loaded`."""
    with loaded(paths) as library:
        yield library.stock.database


def warn(warning: str) -> None:
    print(f"runtree: warning: {printable(warning)}", file=sys.stderr)
