"""`runtree changes`: the files that a run or a session changed."""

import argparse
import asyncio
import json
import sys
from collections.abc import Iterator
from typing import Any

from runtree.analysis.changes.files import Changes
from runtree.analysis.changes.patch import patch_of
from runtree.cli.inputs import imported, named_run, path_and_run, printable, warn, with_subagents
from runtree.store.changes import changes_of
from runtree.store.reading import everything, family_of
from runtree.views.changes import wording
from runtree.views.figures import counted


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser("changes", help="list the files that a run or a session changed")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--patch", action="store_true", help="print a patch for `git apply`")
    parser.add_argument("name", metavar="PATH[#RUN_ID]", help="a file or a folder, or one run in it")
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
    changes = asyncio.run(_read(arguments.name))
    if changes.unnamed:
        warn(f"left out {counted(len(changes.unnamed), 'edit')} whose file is not recorded")
    if arguments.patch:
        _print_patch(changes)
    else:
        print(json.dumps(as_json(changes), indent=2) if arguments.json else "\n".join(map(printable, _lines(changes))))
    return 0


async def _read(name: str) -> Changes:
    path, run_id = path_and_run(name)
    async with imported(with_subagents(path)) as database:
        family = await everything(database)
        if run_id is not None:
            family = await family_of(database, family, named_run(family, path, run_id))
        elif (sessions := len(family.forest.groups)) > 1:
            warn(f"{path}: holds {sessions} sessions, whose changes are taken together")
        return await changes_of(database, family)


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


def _lines(changes: Changes) -> Iterator[str]:
    for file in changes.files:
        added, removed = wording.signed(file.lines)
        notes = "".join(f"  [{note}]" for note in (wording.fate(file), *wording.warnings(file)) if note)
        yield f"{added:>7} {removed:>7} {counted(len(file.edits), 'edit'):>9}  {file.path}{notes}"
    added, removed = wording.signed(changes.lines)
    yield f"{added:>7} {removed:>7} {'':9}  {counted(len(changes.files), 'file')}"
