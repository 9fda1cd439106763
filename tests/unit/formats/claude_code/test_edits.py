"""What a call did to a file."""

import pytest

from runtree.model import Part
from runtree.views.common.blocks import plain
from tests.unit.formats.claude_code.script import Script, content

HUNK = {"oldStart": 361, "oldLines": 2, "newStart": 361, "newLines": 2, "lines": [" x", "-a", "+b"]}
UPDATED = "The file /app/a.py has been updated successfully."
OVERWRITE = "@@ overwrites the file, whose earlier text was not recorded @@\n+b"


def diff_of(tool, said=UPDATED, **details):
    script = Script().user("Go").call("t", tool, file_path="/app/a.py", old_string="a", new_string="b", content="b\n")
    blocks = content(script.result("t", said, toolUseResult=details).one(), "t")
    [edit] = [block for block in blocks if block.part in (Part.EDIT, Part.PATCH)]
    assert edit.label == "/app/a.py"
    return plain(edit)


@pytest.mark.parametrize("tool", ["Edit", "MultiEdit", "Write"])
def test_the_recorded_patch_gives_the_line_numbers(tool):
    assert diff_of(tool, structuredPatch=[HUNK]) == "@@ -361,2 +361,2 @@\n x\n-a\n+b"


def test_without_recorded_numbers_there_are_none():
    assert diff_of("Edit") == "-a\n+b"
    assert diff_of("Edit", structuredPatch=[HUNK | {"oldStart": None}]) == "@@\n x\n-a\n+b"


def test_an_overwrite_is_no_new_file():
    assert diff_of("Write", type="update", originalFile="a\n") == "-a\n+b"
    assert diff_of("Write", type="update", originalFile=None, structuredPatch=[]) == OVERWRITE
    assert diff_of("Write") == OVERWRITE
    assert diff_of("Write", "File created successfully at: /app/a.py") == diff_of("Write", type="create") == "+b"
