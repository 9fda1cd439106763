"""The rows of the tree as HTML."""

import re

import pytest

from runtree.model import Flag
from runtree.views.address import Address, Hrefs
from runtree.views.tree import Tree
from tests.unit.families import family, model, run

COPIED = model("copied", flags=Flag.INHERITED)


@pytest.mark.parametrize(
    ("member", "chips"),
    [
        (run("r", model("own")), []),
        (run("r", COPIED, model("own")), ["part inherited"]),
        (run("r", COPIED, is_copy=True), ["inherited"]),
    ],
)
def test_a_run_says_how_much_of_it_is_inherited(member, chips):
    runs = family(member)
    tree = Tree(runs.forest, runs.by_key, lambda _: None)
    tree.arrange(lambda _: True, None, now=0)
    html = tree.draw([len(tree.rows) - 1], Hrefs(Address(), runs.forest), lambda _: True, None, "", 0)
    assert re.findall(r'class="chip"[^>]*>([^<]*)', html) == chips
