"""Whatever is done to a file, importing it gives runs or a named error, and what was stored can be shown."""

import copy
import gzip
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtree.formats import FORMATS, atif, otlp, webbrain
from runtree.formats.files import File, zstd
from tests.library import Library
from tests.unit.formats.specimens import specimens

SPECIMENS = specimens()
ODD_VALUES = [
    *(None, True, 0, -1, 1.5, 2**64, 10**400, 1e308, float("nan"), float("-inf")),
    *("", "12", "\ud800", "\0", "../..", "0001-01-01T00:00:00+23:00", "[" * 2000, "<b>" * 50),
    *([], [None], [[]], ["x"], [{}], {}, {"type": []}, {"\ud800": {}}),
]


def slots(records):
    """Every place in them that holds a value, as its container and its key."""
    found, waiting = [], [records]
    while waiting:
        holder = waiting.pop()
        for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
            found.append((holder, key))
            if isinstance(holder[key], dict | list):
                waiting.append(holder[key])
    return found


def damage(records, chance):
    """Replace a value with an odd one or with another of the file's own, remove it, or repeat it elsewhere."""
    if not (places := slots(records)):
        return
    (holder, key), (other, other_key) = chance.choice(places), chance.choice(places)
    namesakes = [each[name] for each, name in places if name == key]
    action = chance.random()
    if action < 0.1:
        del holder[key]
    elif action < 0.2:
        records.insert(chance.randrange(len(records)), copy.deepcopy(chance.choice(records)))
    else:
        values = [other[other_key]] if action < 0.3 else namesakes if action < 0.5 else ODD_VALUES
        holder[key] = copy.deepcopy(chance.choice(values))


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def imported(data, name="damaged"):
    library = Library()
    report = library.add_files([File(f"{name}.jsonl", len(data), 0, lambda: io.BytesIO(data))])
    assert not report.stopped_by
    assert all(problem.cause for problem in report.problems)
    runs = library.full_runs()
    for full in runs:
        ids = {event.id for event in full.events}
        assert len(ids) == len(full.events)
        assert all(isinstance(text, str) for event in full.events for text in (event.name, event.preview, event.error))
        assert all(isinstance(text, str) for blocks in full.contents for block in blocks for text in block[:4])
    json.dumps(library.stats(), allow_nan=False)
    for write in (webbrain.write, atif.write, otlp.write_json) if runs else ():
        json.loads(b"".join(write(runs)))
    return library


def test_the_specimens_are_sound_and_cover_every_format():
    libraries = [imported(as_lines(records), name) for name, records in SPECIMENS.items()]
    assert [library.report.problems for library in libraries] == [[]] * len(libraries)
    for name, library in zip(SPECIMENS, libraries, strict=True):
        total = library.stats()["total"]
        assert total["toolCalls"]
        assert total["input"] or name == "cursor"  # it records no tokens
    assert {run.source for library in libraries for run in library.runs()} == set(FORMATS)


@pytest.mark.parametrize("name", SPECIMENS)
@settings(max_examples=60)
@given(chance=st.randoms(use_true_random=True), times=st.integers(1, 20))
def test_damaged_values(name, chance, times):
    records = copy.deepcopy(SPECIMENS[name])
    for _ in range(times):
        damage(records, chance)
    imported(as_lines(records), name)


@pytest.mark.parametrize("name", [*SPECIMENS, "protobuf"])
@settings(max_examples=20)
@given(data=st.data(), pack=st.sampled_from([bytes, bytes, gzip.compress, zstd.compress]), noise=st.binary(max_size=4))
def test_damaged_bytes(name, data, pack, noise):
    if name == "protobuf":
        whole = pack(b"".join(otlp.write_proto(imported(as_lines(SPECIMENS["otlp"])).full_runs(), content=True)))
    else:
        whole = pack(as_lines(SPECIMENS[name]))
    start = data.draw(st.integers(0, len(whole)))
    end = start + data.draw(st.sampled_from([0, len(noise), 50, len(whole)]))
    imported(whole[:start] + noise + whole[end:], name)
