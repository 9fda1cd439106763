"""`runtree export`: runs to a file, or to one file for each session."""

import argparse
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from runtree.analysis.lineage import group_of
from runtree.api import Library, exporting
from runtree.cli.inputs import CommandError, add_reading_options, chosen, files_at, loaded, printable
from runtree.cli.progress import progress_bar
from runtree.model import FullRun
from runtree.views.common.figures import counted
from runtree.views.export.preparation import file_name, notices
from runtree.views.export.targets import TARGETS, Options, Target

_HELP = {
    "content": "prompts, answers, arguments, results and titles; the default is with them, but for OTLP without",
    "mask": "credentials are masked by default",
    "call_spans": "OTLP: write model and tool calls as child spans",
    "steps": "CSV: a row for each step, not for each run",
}
# Released scripts may use these, which the filters' flags would make ambiguous.
_ABBREVIATIONS = {"mask": ["--m"], "steps": ["--s", "--st"]}


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser("export", description="Write runs to a file, to keep or to share.")
    parser.add_argument("--to", required=True, choices=TARGETS, metavar="FORMAT", help=", ".join(TARGETS))
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="OUT",
        help="a file, - for standard output, or a folder/ for one file a session",
    )
    add_options(parser, Options._fields)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a file or a folder")
    add_reading_options(parser)
    parser.set_defaults(run=_run)


def add_options(parser: argparse.ArgumentParser, names: Sequence[str]) -> None:
    for name in names:
        parser.add_argument(_flag(name, True), action=argparse.BooleanOptionalAction, help=_HELP[name])
        if name in _ABBREVIATIONS:
            parser.add_argument(
                *_ABBREVIATIONS[name], dest=name, action="store_const", const=True, help=argparse.SUPPRESS
            )


def options_of(arguments: argparse.Namespace, target: Target) -> Options:
    """The options that the flags choose. One that cannot be obeyed is refused, lest a file go out unmasked."""
    asked = {name: getattr(arguments, name, None) for name in Options._fields}
    if refusal := exporting.refused(target, asked):
        name, reason = refusal
        raise CommandError(f"{_flag(name, bool(asked[name]))} {reason}")
    return target.options(**asked)


async def prepared_runs(paths: list[Path], options: Options) -> list[FullRun]:
    return prepared(loaded(paths), options)


def prepared(library: Library, options: Options) -> list[FullRun]:
    """The library's runs, ready to write.

    It closes the library, and says on standard error what was masked and what cannot be written as asked.
    """
    with library, progress_bar() as on_progress:
        if not library.runs:
            raise CommandError("there is nothing to write")
        runs, masked = exporting.prepared(library.store, library.family().runs, options, on_progress)
    for kind in masked:
        print(f"runtree: masked {printable(str(kind))}", file=sys.stderr)
    for notice in notices(runs, options):
        print(f"runtree: warning: {notice}", file=sys.stderr)
    return runs


def _run(arguments: argparse.Namespace) -> int:
    target, output = TARGETS[arguments.to], Path(arguments.output)
    options = options_of(arguments, target)
    runs = prepared(chosen(arguments), options)
    if arguments.output == "-":
        sys.stdout.buffer.writelines(target.write(runs, options))
    else:
        is_folder = arguments.output.endswith(("/", "\\")) or output.is_dir()
        files = _by_session(output, runs, target, options) if is_folder else {output: runs}
        _spare_inputs(list(files), [*arguments.paths, *filter(None, [arguments.store])])
        if is_folder:
            output.mkdir(parents=True, exist_ok=True)
        for path, held in files.items():
            # Whole before the file is opened, so that a failure leaves what was there.
            path.write_bytes(b"".join(target.write(held, options)))
            print(f"{printable(str(path))}: {counted(len(held), 'run')}")
    if target.is_faithful:
        print("runtree: this export is faithful, so nothing in it is masked", file=sys.stderr)
    return 0


def _by_session(folder: Path, runs: list[FullRun], target: Target, options: Options) -> dict[Path, list[FullRun]]:
    groups: dict[str, list[FullRun]] = defaultdict(list)
    for full in runs:
        groups[group_of(full.run)].append(full)
    files = {}
    taken: set[str] = set()  # in lower case, which some file systems go by
    for number, held in enumerate(groups.values(), 1):
        name = file_name(held[0].run.session or held[0].run.id, target, options)
        if name.lower() in taken:
            name = f"{name.removesuffix(target.suffix)}.{number}{target.suffix}"
        taken.add(name.lower())
        files[folder / name] = held
    return files


def _spare_inputs(outputs: list[Path], paths: list[Path]) -> None:
    inputs = {Path(file.path).resolve() for file in files_at(paths)}
    if clash := next((path for path in outputs if path.resolve() in inputs), None):
        raise CommandError(f"{clash}: is one of the inputs, and would be overwritten; name another file")


def _flag(name: str, value: bool) -> str:
    return f"--{'' if value else 'no-'}{name.replace('_', '-')}"
