"""The one diff, and how edits are drawn with it."""

import random
import re
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtree.analysis import diff
from runtree.model import Block, Part
from runtree.views.common import blocks
from runtree.views.history import passages

LINES = st.lists(st.sampled_from("aabbcdefghijklmnop"), max_size=40)


def applied(old, hunks):
    new, at = [], 0
    for hunk in hunks:
        assert hunk.old.start >= at
        new += old[at : hunk.old.start]
        assert [line[1:] for line in hunk.lines if line[0] != "+"] == old[hunk.old.start : hunk.old.stop]
        assert hunk.new.start == len(new)
        new += [line[1:] for line in hunk.lines if line[0] != "-"]
        assert hunk.new.stop == len(new)
        at = hunk.old.stop
    return new + old[at:]


@given(LINES, LINES, st.integers(0, 3), st.sampled_from([16, diff.MOST_PAIRS]))
def test_hunks_turn_the_old_lines_into_the_new_whatever_the_bound(old, new, context, bound):
    with patch.multiple(diff, MOST_PAIRS=bound, SLICE=2):
        assert applied(old, diff.hunks(old, new, context)) == new


def test_a_header_counts_lines_from_one():
    old = [str(number) for number in range(1, 21)]
    assert [hunk.header for hunk in diff.hunks(old, [*old[:9], "x", "y", *old[10:]])] == ["@@ -7,7 +7,8 @@"]
    assert [hunk.header for hunk in diff.hunks([], ["a"])] == ["@@ -0,0 +1,1 @@"]


def test_a_long_file_keeps_its_small_diff():
    old = [f"line {number}" for number in range(20_000)]
    new = ["added"] * 5_000 + [line if at % 100 else "changed" for at, line in enumerate(old)] + ["end"]
    signs = [line[0] for hunk in diff.hunks(old, new) for line in hunk.lines]
    assert (signs.count("-"), signs.count("+")) == (200, 5_201)


@pytest.mark.parametrize("kinds", [2, 500, 10**9])
def test_no_piece_of_a_huge_input_exceeds_the_bound(kinds):
    chance = random.Random(kinds)
    old, new = ([str(chance.randrange(kinds)) for _ in range(20_000)] for _ in "ab")
    with patch.object(diff, "LCSseq", wraps=diff.LCSseq) as library:
        assert applied(old, diff.hunks(old, new)) == new
    assert max(len(call.args[0]) * len(call.args[1]) for call in library.editops.call_args_list) <= diff.MOST_PAIRS


def test_a_replacement_has_no_line_numbers():
    old = [str(number) for number in range(12)]
    edit = Block(Part.EDIT, "\n".join(["a", *old[1:-1], "b"]), "x.py", "\n".join(old))
    assert blocks.plain(edit) == "-0\n+a\n 1\n 2\n 3\n@@\n 8\n 9\n 10\n-11\n+b"


def test_a_replacement_shows_a_line_end_that_it_adds():
    assert blocks.plain(Block(Part.EDIT, "a\n", "x.py", "a")) == " a\n+"
    assert blocks.plain(Block(Part.EDIT, "a\n", "x.py")) == "+a"


def test_an_opened_patch_keeps_its_numbers_and_marks_its_words():
    html = passages.edit(Block(Part.PATCH, "@@ -361,2 +361,2 @@\n same\n-a = 1\n+a = 2", "x.py")).html
    assert re.search(r"@@ -361,2 \+361,2 @@.*same.*<del>1</del>.*<ins>2</ins>", html, re.DOTALL)
