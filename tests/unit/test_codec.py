"""Whatever a type hint can say of a field, the codec writes and reads back."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pytest

from runtree.model import Event, Run, Status
from runtree.model.codec import reader, to_json
from runtree.store import codec


class Point(NamedTuple):
    x: int
    status: Status | None = None


@dataclass
class Shape:
    sides: int | None = None
    corner: Point | None = None
    points: Sequence[Point] = ()
    names: tuple[str, ...] = ()
    sizes: dict[str, float] | None = None


SHAPE = Shape(3, Point(1, Status.DONE), [Point(2)], ("a", "b"), {"a": 0.5})


@pytest.mark.parametrize("write", [lambda value: json.dumps(to_json(value)), codec.encode], ids=["named", "listed"])
def test_a_value_comes_back_equal(write):
    assert reader(Shape)(json.loads(write(SHAPE))) == SHAPE


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ({"sides": "3"}, "sides: '3' is no valid int"),
        ({"corner": [1, "done", 3]}, "corner: .* is no valid dict"),
        ({"points": [{"x": None}]}, "points: x: None is no valid int"),
        ({"corner": []}, "corner: .*missing 1 required"),
    ],
)
def test_what_does_not_fit_is_named(value, cause):
    with pytest.raises(ValueError, match=cause):
        reader(Shape)(value)


@pytest.mark.parametrize("record_type", [Run, Event])
def test_the_model_has_no_field_that_cannot_be_read(record_type):
    with pytest.raises(ValueError, match="missing 2 required"):
        reader(record_type)({})
