"""Reading a Codex or harness file, and the promises that hold for every one."""

import json
from io import BytesIO

from hypothesis import strategies as st

from runtree import formats
from runtree.formats.source import Checkpoint, Source, StaleCheckpointError
from runtree.model import Kind

FIGURES = ("modelCalls", "toolCalls", "input", "output", "cacheRead", "cacheWrite")
ODD_VALUES = st.sampled_from([None, True, -1, 1e308, 10**30, "", "x", [], [None], [{}], {}, {"type": []}])


def read_source(source):
    known = formats.detect(source)
    recordings = list(known.read(source)) if known else []
    for recording in recordings:
        assert {position for event in recording.events for position in event.records} == {
            *range(len(recording.records))
        }
        assert len({event.id for event in recording.events}) == len(recording.events) == len(recording.texts)
    return recordings


def read(data, path="rollout.jsonl"):
    return read_source(Source(path, BytesIO(data)))


def problems(data):
    source = Source("rollout.jsonl", BytesIO(data))
    read_source(source)
    return source.problems


def shown(recording):
    return [event for event in recording.events if event.kind is not Kind.MARK]


def of_kind(recording, kind):
    return [event for event in recording.events if event.kind is kind]


def blocks(recording, event):
    if isinstance(event, str):
        [event] = [each for each in recording.events if each.id == event]
    return formats.content(recording.run, event, [json.loads(recording.records[at]) for at in event.records])


def said(recording, event):
    return [(block.part, block.text) for block in blocks(recording, event)]


def figures(entry):
    return {name: entry[name] for name in FIGURES}


def line_ends(data):
    return [at + 1 for at, byte in enumerate(data) if byte == ord("\n")]


def check_growth(data, cuts):
    """Reading on from each checkpoint gives what reading the whole gives, and a run changes only by gaining marks."""
    stored, checkpoint = {}, None
    for cut in [*sorted(cuts), len(data)]:
        if cut < data.index(b"\n"):
            continue
        source = Source("rollout.jsonl", BytesIO(data[:cut]), checkpoint=checkpoint)
        try:
            recordings = read_source(source)
        except StaleCheckpointError:
            recordings = read_source(source := Source("rollout.jsonl", BytesIO(data[:cut])))
        for recording in recordings:
            if before := stored.get(recording.run.identity):
                assert set(before.marks) <= set(recording.marks)
                assert set(before.marks) != set(recording.marks) or before == recording
            stored[recording.run.identity] = recording
        checkpoint = source.checkpoint and Checkpoint(*json.loads(json.dumps(source.checkpoint)))
        assert list(stored.values()) == read(data[:cut])
    return checkpoint


def mutate(data, draw):
    """Give a few fields, at any depth, values of another type."""
    records = [json.loads(line) for line in data.splitlines()]
    places, waiting = [], list(records)
    while waiting:
        holder = waiting.pop()
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            places.append((holder, key))
            if isinstance(holder[key], dict | list):
                waiting.append(holder[key])
    for index in draw(st.lists(st.integers(0, len(places) - 1), min_size=1, max_size=40)):
        holder, key = places[index]
        holder[key] = draw(ODD_VALUES)
    return "".join(json.dumps(record) + "\n" for record in records).encode()
