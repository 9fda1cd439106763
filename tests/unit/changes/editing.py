"""Transcripts that edit files, and the real `git apply` on what Runtree makes of them."""

import asyncio
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from runtree.analysis.changes.calls import EditOrCommand
from runtree.analysis.changes.files import changes_in
from runtree.model import Action, Run
from runtree.store.changes import changes_of
from tests.library import Library
from tests.unit.families import tool
from tests.unit.formats.claude_code.script import Script


class Editing(Script):
    def act(self, name, arguments, output="ok", failed=False, **details):
        call = f"call-{self.agent}-{len(self.records)}"
        return self.call(call, name, **arguments).result(call, output, failed, toolUseResult=details)

    def create(self, path, content):
        return self.act("Write", {"file_path": f"/app/{path}", "content": content}, type="create")

    def edit(self, path, before, old, new, failed=False):
        arguments = {"file_path": f"/app/{path}", "old_string": old, "new_string": new}
        return self.act("Edit", arguments, failed=failed, originalFile=before)

    def bash(self, command, output="", failed=False):
        return self.act("Bash", {"command": command}, output, failed, stdout=output)


def changes_at(path):
    library = Library(path)
    return asyncio.run(changes_of(library.database, library.everything()))


def made(*changes, project="/app"):
    """The result of one call for each change."""
    run = Run("test", "run", project=project)
    return changes_in(
        [EditOrCommand(run, tool(str(at), action=Action.CHANGE), [each]) for at, each in enumerate(changes)], project
    )


def after_git_apply(files, patch):
    """Both `files` and the result are texts by path."""
    with TemporaryDirectory() as folder:
        for path, text in files.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(text.encode())
        if patch:
            settings = {"PATH": os.environ["PATH"], "HOME": folder, "GIT_CONFIG_NOSYSTEM": "1"}
            git = subprocess.run(["git", "apply"], input=patch.encode(), cwd=folder, env=settings, capture_output=True)
            assert git.returncode == 0, (git.stderr, patch)
        found = (path for path in Path(folder).rglob("*") if path.is_file())
        return {path.relative_to(folder).as_posix(): path.read_bytes().decode() for path in found}
