"""`runtree changes`: the files that a run or a session changed."""

import argparse
import sys
from collections.abc import Iterator
from typing import Any

from runtree.analysis.changes.files import Changes
from runtree.analysis.changes.patch import patch_of
from runtree.cli.inputs import CommandError, add_reading_options, named
from runtree.cli.output import Paging, add_page_options, print_json, print_lines, printable, warn
from runtree.views.changes import wording
from runtree.views.common.figures import counted


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser("changes", description="List the files that a run or a session changed.")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--patch", action="store_true", help="print a patch for `git apply`")
    parser.add_argument("name", metavar="PATH[#RUN_ID]", help="a file or a folder, or one run in it")
    add_reading_options(parser)
    add_page_options(parser, "files", 200, bounds_json=False)
    parser.set_defaults(run=_run)


def as_json(changes: Changes) -> dict[str, Any]:
    return {
        "files": [
            {
                "path": file.path,
                "added": file.lines.added,
                "removed": file.lines.removed,
                "edits": len(file.edits),
                "exact": file.is_exact,
                "reason": file.doubt,
                "countsPartial": file.lines.is_short,
                "abandonedEdits": sum(edit.call.is_abandoned for edit in file.edits),
            }
            for file in changes.files
        ]
    }


def _run(arguments: argparse.Namespace) -> int:
    page = Paging.asked(arguments)
    if arguments.patch and (arguments.limit is not None or arguments.offset):
        raise CommandError("a patch is always whole; leave out --limit and --offset")
    with named(arguments, [arguments.name]) as library:
        if len(library.sessions) > 1:
            warn(f"{arguments.name}: holds {len(library.sessions)} sessions, whose changes are taken together")
        changes = library.changes()
    if changes.unnamed:
        warn(f"left out {counted(len(changes.unnamed), 'edit')} whose file is not recorded")
    if arguments.patch:
        _print_patch(changes)
        return 0
    if arguments.json:
        print_json({"files": page.of(as_json(changes)["files"])} | page.omitted(len(changes.files)))
    else:
        print_lines(_lines(changes, page))
    page.tell_rest(len(changes.files), is_json=arguments.json)
    return 0


def _print_patch(changes: Changes) -> None:
    patch = patch_of(changes)
    for path, remark in patch.remarks:
        warn(f"{path}: {remark}")
    if not patch.text:
        warn("the patch is empty")
    elif sys.stdout.isatty():
        print("\n".join(printable(line.expandtabs()) for line in patch.text.split("\n")), end="")
    else:
        # As bytes, so that neither the locale nor the system's line ends alter it.
        sys.stdout.buffer.write(patch.text.encode())


def _lines(changes: Changes, page: Paging) -> Iterator[str]:
    for file in page.of(changes.files):
        added, removed = wording.signed(file.lines)
        notes = "".join(f"  [{note}]" for note in (wording.fate(file), *wording.warnings(file)) if note)
        yield f"{added:>7} {removed:>7} {counted(len(file.edits), 'edit'):>9}  {file.path}{notes}"
    added, removed = wording.signed(changes.lines)
    yield f"{added:>7} {removed:>7} {'':9}  {counted(len(changes.files), 'file')}"
