"""Reading a Codex file of one turn."""

from runtree.model import Kind
from tests.generate.codex import (
    EPOCH,
    as_lines,
    end,
    meta,
    prompt,
    start,
)
from tests.unit.formats.rollouts import of_kind, read


def read_turn(*parts):
    [recording] = read(as_lines(meta("thread"), start("turn"), *parts))
    return recording


def only_tool(*parts):
    [tool] = of_kind(read_turn(prompt("Go"), *parts, end()), Kind.TOOL)
    return tool


def seconds(event):
    return (event.started_at - EPOCH) / 1000, (event.ended_at - EPOCH) / 1000
