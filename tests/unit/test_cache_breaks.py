import pytest

from runtree.analysis.cache import Cause, ModelCall, cache_break
from runtree.analysis.findings import findings
from runtree.analysis.succession import cache_breaks
from runtree.model import Event, Flag, Kind, Usage
from runtree.views.findings import sentence
from tests.unit.families import family, model, run

MINUTE, NOON = 60_000, 1_780_000_000_000
SONNET = "claude-sonnet-4-5"  # $3.75 a million to write, $6 to write for an hour, and $0.30 to read
WARM, COLD = Usage(5, 9, 90_000, 10_000), Usage(5, 9, 20_000, 82_000)
BEFORE = ModelCall(SONNET, WARM, NOON, NOON)


def after(minutes=0, usage=COLD, name=SONNET):
    return ModelCall(name, usage, NOON + minutes * MINUTE)


def test_the_extra_cost_is_that_of_writing_what_could_have_been_read():
    assert cache_break(BEFORE, after(6)) == (Cause.IDLE, 82_005, 80_000, 6 * MINUTE, pytest.approx(0.08 * 3.45))
    assert cache_break(BEFORE, after(61, COLD._replace(cache_write_1h=82_000))).extra == pytest.approx(0.08 * 5.7)
    assert cache_break(BEFORE, after(name="unlisted")).extra is None


def test_the_likely_cause():
    assert cache_break(BEFORE, after(4)).cause is Cause.UNKNOWN
    assert cache_break(BEFORE, after(30, COLD._replace(cache_write_1h=82_000))).cause is Cause.UNKNOWN
    assert cache_break(BEFORE, after(30, name="claude-haiku-4-5")).cause is Cause.MODEL
    assert cache_break(BEFORE, after(30, Usage(5, 9, 0, 20_000)), compacted=True).cause is Cause.COMPACTION


@pytest.mark.parametrize(
    ("before", "usage"),
    [
        (WARM, Usage(5, 9, 100_000, 90_000)),
        (WARM, Usage(5, 9, 96_000, 6_000)),
        (WARM, Usage(102_000, 9)),
        (WARM, Usage(5, 9, 0, 20_000)),
        (Usage(90_000, 9, 10_000, 0), Usage(95_000, 9, 10_000, 0)),
    ],
    ids=["a large new result", "a small loss", "cache not recorded", "another conversation", "never cached"],
)
def test_what_is_no_break(before, usage):
    assert cache_break(ModelCall(SONNET, before), after(90, usage)) is None


def turn(id, position, follows, *events):
    return run(id, *events, thread="main", position=position, follows=follows)


def call(id, minutes, usage, **fields):
    return model(id, NOON + minutes * MINUTE, name=SONNET, usage=usage, step=1, **fields)


def test_a_break_is_found_across_turns_along_the_branch():
    first, empty = turn("a", 1, None, call("m1", 0, WARM)), turn("b", 2, "a")
    late = turn("c", 3, "b", call("side", 66, COLD, flags=Flag.SIDE_CALL), call("m2", 67, COLD))
    retried = turn("d", 4, "a", Event("cut", Kind.COMPACTION), call("m3", 68, COLD))
    found = cache_breaks(family(first, empty, late, retried))
    assert [(each.event.id, each.how.cause) for each in found] == [("m2", Cause.IDLE), ("m3", Cause.COMPACTION)]

    alone = family(late)
    assert findings(alone) == []
    alone.behind = [first, empty]
    [finding] = findings(alone)
    assert finding.kind == "cache-break"
    assert sentence(finding, late[0]) == (
        "1 cache break, ~$0.28 more. In step 1: 82k tokens missed the cache after 67 min idle. It had held 80k of them."
    )


def test_an_inherited_break_is_not_this_runs():
    assert cache_breaks(family(run("a", call("m1", 0, WARM), call("m2", 9, COLD, flags=Flag.INHERITED)))) == []
