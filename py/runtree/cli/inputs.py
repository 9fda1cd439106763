"""From the paths and filters on a command line to a library."""

import argparse
import os
import sys
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from runtree.analysis.filters import offered_facets
from runtree.api import Library, Run, RuntreeError, files, load
from runtree.cli.output import printable as printable  # a released name
from runtree.cli.output import warn
from runtree.cli.progress import progress_bar
from runtree.formats.files import File
from runtree.model import Status
from runtree.store.database import Database

CommandError = RuntreeError  # ends the command with its one line

MOST_WARNINGS = 20
# The help of each filter. A facet that is not here still gets its flag.
_FILTER_HELP = {
    "source": ("NAME", "a format, such as claude-code"),
    "project": ("NAME", "a project's name or folder; . is this one"),
    "model": ("NAME", "the run's main model"),
    "status": ("STATUS", ", ".join(Status)),
    "score": ("SCORE", "as an evaluation graded the run"),
    "since": ("DAY", "begun on or after this local day, as 2026-03-01, today or yesterday"),
    "until": ("DAY", "begun on or before it"),
}


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--store", type=Path, metavar="FILE", help="keep what is read here; then only changes are read")
    group = parser.add_argument_group("filters")
    for name in _filter_names():
        value, meaning = _FILTER_HELP.get(name, ("VALUE", f"runs with this {name.replace('_', ' ')}"))
        group.add_argument(f"--{name.replace('_', '-')}", default="", metavar=value, help=meaning)
    group.add_argument("--failures", action="store_true", help="runs that failed, or had a failed call or an error")


def take_paths(arguments: argparse.Namespace, rest: list[str]) -> list[str]:
    """Adds to a command's paths those that argparse left over because an option came between. Returns the rest."""
    if any(word.startswith("-") for word in rest):
        return rest
    if "paths" in arguments:
        arguments.paths = [*arguments.paths, *map(Path, rest)]
    elif "names" in arguments:
        arguments.names += rest
    else:
        return rest
    return []


def loaded(paths: Sequence[Path], arguments: argparse.Namespace | None = None) -> Library:
    """The library of these files and folders. Warns of what it left out, and fails if that is everything."""
    with progress_bar() as on_progress:
        library = load(*paths, store=getattr(arguments, "store", None), on_progress=on_progress)
    warnings = [str(skipped) for skipped in library.skipped if not skipped.expected]
    # A command without --all has no other way to show them.
    if not getattr(arguments, "all", True) and len(warnings) > MOST_WARNINGS:
        warnings[MOST_WARNINGS:] = [f"and {len(warnings) - MOST_WARNINGS:,} more; --all lists them"]
    for warning in warnings:
        warn(warning)
    return library


def chosen(arguments: argparse.Namespace) -> Library:
    """The runs at a command's paths that pass its filters."""
    library = _filtered(loaded(arguments.paths, arguments), arguments)
    if not library.runs:
        print("runtree: no run matches the filters", file=sys.stderr)
    return library


def named(arguments: argparse.Namespace, names: Sequence[str], *, is_filtered: bool = True) -> Library:
    """The runs that the names choose. Each is a PATH, or PATH#ID for one session or one run with its subagents."""
    wanted = list(map(path_and_run, names))
    paths = [each for path, _ in wanted for each in with_subagents(path)]
    library = loaded(paths, arguments)
    if any(run_id is not None for _, run_id in wanted):
        library = library.only(run for path, run_id in wanted for run in _runs_named(library, path, run_id))
    if all(run_id is not None for _, run_id in wanted):
        # The run was found, and the other files of a folder are not what was asked about.
        library.skipped = []
    return _filtered(library, arguments) if is_filtered else library


def path_and_run(name: str) -> tuple[Path, str | None]:
    """Splits `PATH#RUN_ID`. Both a file's name and a run's id may hold a `#`."""
    cuts = [at for at, letter in enumerate(name) if letter == "#"]
    if not cuts or os.path.lexists(name):
        return Path(name), None
    cut = next((at for at in cuts if os.path.lexists(name[:at])), cuts[-1])
    path = Path(name[:cut])
    # A run's path may lead on into a zip or a database.
    return next(filter(Path.is_file, path.parents), path), name[cut + 1 :]


def with_subagents(path: Path) -> list[Path]:
    """A path, and the folder that is named after it if there is one, since subagents are often kept there."""
    return [path, path.with_suffix("")] if path.is_file() and path.with_suffix("").is_dir() else [path]


def files_at(paths: Iterable[Path]) -> Iterator[File]:
    return files.files_at(paths, lambda skipped: warn(str(skipped)))


@asynccontextmanager
async def imported(paths: list[Path]) -> AsyncIterator[Database]:
    """Opens the store that `loaded` makes of these paths."""
    with loaded(paths) as library:
        yield library.store.database


def _filter_names() -> list[str]:
    return [*offered_facets(), "since", "until"]


def _filtered(library: Library, arguments: argparse.Namespace) -> Library:
    return library.where(**{name: getattr(arguments, name) for name in (*_filter_names(), "failures")})


def _runs_named(library: Library, path: Path, run_id: str | None) -> list[Run]:
    if run_id is None:
        places = [each.resolve() for each in with_subagents(path)]
        return [run for run in library.runs if any(map(Path(run.path).resolve().is_relative_to, places))]
    if not any(run.id == run_id for run in library.runs):
        if session := next((session for session in library.sessions if session.id == run_id), None):
            return session.runs
        # Linking adds this to the id of a forked turn, but only where the original is read too.
        forks = (run for run in library.runs if run_id == f"{run.id}@{run.record.thread or run.session_id}")
        run_id = next((run.id for run in forks if run.id), run_id)
    try:
        run = library.run(run_id)
    except RuntreeError as error:
        raise CommandError(f"{path}: {error}; `runtree tree` lists the runs") from None
    return [run, *run.descendants]
