"""From the paths on a command line to a store."""

import argparse
import sys
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, closing
from functools import partial
from io import FileIO
from pathlib import Path

from runtree.analysis.family import Family
from runtree.formats.files import File
from runtree.model import Report, Run
from runtree.store.database import Database
from runtree.store.importer import Importer
from runtree.store.sqlite import ScratchDatabase


class CommandError(Exception):
    """Ends the command with this one line."""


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
    for path in paths:
        if not path.exists():
            raise CommandError(f"{path}: no such file or folder")
        if not (path.is_file() or path.is_dir()):
            raise CommandError(f"{path}: not a regular file; save it to one first")
        for each in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if each.is_symlink() and not each.is_file():
                warn(f"{each}: a link to a folder, or to nothing, was not followed")
            elif each.is_file():
                stat = each.stat()
                yield File(each.as_posix(), stat.st_size, stat.st_mtime * 1000, partial(FileIO, each), local=str(each))


def printable(text: str) -> str:
    """Trace text must not reach a terminal as control codes."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


@asynccontextmanager
async def imported(paths: list[Path]) -> AsyncIterator[Database]:
    """A scratch store of these files and folders. Warns of what it left out, and fails if that is everything."""
    with closing(ScratchDatabase()) as database:
        report = await Importer(database).run(files_at(paths))
        if report.stopped_by:
            raise CommandError(report.stopped_by)
        warnings = _warnings(report, paths)
        if not report.added:
            first = warnings[0] if warnings else f"{paths[0]}: holds no runs"
            raise CommandError(first + (f" (and {len(warnings) - 1} more)" if len(warnings) > 1 else ""))
        for warning in warnings:
            warn(warning)
        yield database


def warn(warning: str) -> None:
    print(f"runtree: warning: {printable(warning)}", file=sys.stderr)


def _warnings(report: Report, paths: list[Path]) -> list[str]:
    """A folder is expected to hold other files; one that was named is not."""
    named = {path.as_posix() for path in paths}
    foreign = [f"{path}: not a trace in any known format" for path in report.other_files if path in named]
    return [f"{problem.path}: {problem.cause}" for problem in report.problems] + foreign
