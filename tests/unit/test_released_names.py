"""Programs written against the released version still import its names, and call them with the same arguments."""

import importlib
from operator import attrgetter

import pytest

from tests.released_names import FIXTURE, parameters


def accepts(now, then):
    """Whether every call that suits the parameters `then` also suits the parameters `now`."""
    positional_now, positional_then = _positional(now), _positional(then)
    names = {word.rstrip("=") for word in now}
    return (
        positional_now[: len(positional_then)] == positional_then
        and all(word in now if word.endswith("=") else word in names for word in then if word != "*")
        and all(word in then or word.endswith("=") or word.startswith("*") for word in now)
    )


def _positional(words):
    end = next((at for at, word in enumerate(words) if word.startswith("*")), len(words))
    return [word.rstrip("=") for word in words[:end]]


def _fault(line):
    name, _, listed = line.removesuffix(")").partition("(")
    module, path = name.split(":")
    try:
        value = attrgetter(path)(importlib.import_module(f"runtree.{module}"))
    except (ImportError, AttributeError) as error:
        return f"{name} is gone: {error}"
    now = parameters(value)
    if "(" in line and (now is None or not accepts(now, listed.split())):
        return f"{line} now takes {now}"
    return None


def test_every_released_name_is_there_and_takes_its_arguments():
    lines = FIXTURE.read_text().splitlines()
    assert "analysis.lineage:build_lineage(records stored=)" in lines
    assert list(filter(None, map(_fault, lines))) == []


@pytest.mark.parametrize(
    ("now", "is_accepted"),
    [
        ("a b= * c=", True),
        ("a= b= d= c= * e=", True),
        ("a d= b= * c=", False),
        ("a b * c=", False),
        ("a * b= c=", False),
        ("z b= * c=", False),
        ("a b=", False),
        ("a b= * c= d", False),
    ],
)
def test_only_optional_parameters_may_be_added(now, is_accepted):
    assert accepts(now.split(), ["a", "b=", "*", "c="]) is is_accepted
