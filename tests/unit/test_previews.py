import pytest

from runtree.model import Run
from runtree.views.common.previews import telling
from tests.unit.families import tool

RUN = Run("test", "", project="/home/ann/shop")


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("cd /home/ann/shop && pytest /home/ann/shop/tests", "pytest tests"),
        ('cd "/home/ann/trees/a b" && git diff', "git diff · in a b"),
        ("cd /srv/app; cat /srv/app/x.txt", "cat x.txt · in app"),
        ("# Try it\nenv CACHE=/tmp/c LEVEL='a b' go test ./...", "go test ./..."),
        ("/bin/bash -lc 'cd /home/ann/shop && make'", "make"),
        ("cat /home/ann/other/deep/in/file.py\n\nls", "cat …/in/file.py ⏎ ls"),
        ("curl https://example.com/a/b/c/d/e/f", None),
        ("cd /srv/app", None),
        ("N=1", None),
        ("N=$(ls | wc -l); echo $N", None),
    ],
)
def test_a_command_begins_with_what_it_does(command, shown):
    assert telling(tool("t", command=command), RUN) == (shown or command)


@pytest.mark.parametrize(("path", "shown"), [("/home/ann/shop/a/b.py", "a/b.py"), ("/home/ann/x/y/a/b.py", "…/a/b.py")])
def test_a_path_keeps_its_end(path, shown):
    assert telling(tool("t", preview=path, paths=[path]), RUN) == shown
