"""What holds for any cut of a growing file, any damage to a record, and any generated session."""

import json
from io import BytesIO
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from runtree.formats.claude_code import FORMAT
from runtree.formats.source import Checkpoint, Source
from tests.generate.claude_code import write_run, write_session, write_sessions
from tests.library import Library
from tests.unit.formats.claude_code.script import Script, at, content, notification, read, text, use


def eventful():
    script = Script().aside("summary", summary="Old", leafUuid="b-answer").chain("progress").turn("a").turn("b")
    script.aside("custom-title", customTitle="Mine").user("Go", "c")
    script.reply(text("Hm"), id="m").reply(use("t", "Task", prompt="Look"), id="m").reply(use("e", "Edit"), id="m")
    main = script.last
    script.user("Look", parentUuid=None, isSidechain=True).answer(isSidechain=True)
    script.chain("progress", parentUuid=main, parentToolUseID="t", data={"agentId": "x"})
    script.result("e", "<persisted-output>tool-results/o.txt", failed=True).result("t", toolUseResult={"runId": "w"})
    script.chain("system", subtype="api_error", error={"status": 429}, retryAttempt=1)
    kept = {"preTokens": 9, "preservedSegment": {"headUuid": "c", "tailUuid": main}}
    script.chain("system", subtype="compact_boundary", compactMetadata=kept).user("So far", isCompactSummary=True)
    script.chain("attachment", attachment={"type": "queued_command", "prompt": "And"})
    script.answer(usage={"iterations": [{"type": "advisor_message", "input_tokens": 1}]})
    script.user(notification("x", "t")).call("open").aside("ai-title", aiTitle="Theirs")
    script.turn("b2", parentUuid="a-answer").turn("d").user("Do a", "again", parentUuid="s-1", timestamp=at(2))
    script.user("<command-name>/model</command-name>", parentUuid="b-answer").turn("c2").turn("f", parentUuid="lost")
    return script.aside("continued-in", continuedInSessionId="t")


DATA = eventful().data
SHORTEST = DATA.index(b"\n") + 1


def by_identity(recordings):
    return {each.run.identity: each for each in recordings}


def check_growth(cuts):
    stored, checkpoint = {}, None
    for cut in cuts:
        recordings, source = read(DATA[:cut], checkpoint=checkpoint)
        for identity, new in by_identity(recordings).items():
            if old := stored.get(identity):
                assert old == new or set(old.marks) < set(new.marks)
            stored[identity] = new
        assert stored == by_identity(read(DATA[:cut])[0])
        checkpoint = Checkpoint(*json.loads(json.dumps(source.checkpoint)))


def test_reading_on_after_every_line_is_the_same_as_reading_whole():
    check_growth([index + 1 for index, byte in enumerate(DATA) if byte == ord("\n")])


@given(st.lists(st.integers(SHORTEST, len(DATA)), min_size=1, max_size=4))
@settings(max_examples=60)
def test_reading_on_from_any_byte_is_the_same_as_reading_whole(cuts):
    check_growth([*sorted(cuts), len(DATA)])


def test_reading_on_begins_at_the_last_run():
    script = Script().turn("a").turn("b")
    _, source = read(script.data)
    assert [each.run.id for each in read(script.turn("c").data, checkpoint=source.checkpoint)[0]] == ["b", "c"]


def test_a_run_is_yielded_before_the_rest_of_the_file_is_read(tmp_path):
    written = write_session(tmp_path, 1_000_000, subagents=False)
    source = Source(written.path.name, BytesIO(written.path.read_bytes()))
    next(iter(FORMAT.read(source)))
    assert source.stream.tell() < written.size / 3


def places(value):
    """Every container and key within a JSON value."""
    waiting = [value]
    for holder in waiting:
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            yield holder, key
            if isinstance(holder[key], dict | list):
                waiting.append(holder[key])


@given(st.data())
@settings(max_examples=150)
def test_fields_of_the_wrong_type_crash_nothing(data):
    script = eventful()
    found = [place for record in script.records for place in places(record)]
    wrong = st.sampled_from([None, True, -1, 1e300, "", "a", "t", [], [[]], [{}], {}, {"type": []}])
    for (holder, key), value in data.draw(st.lists(st.tuples(st.sampled_from(found), wrong), min_size=5, max_size=30)):
        holder[key] = value
    recordings = script.read()
    assert recordings
    for recording in recordings:
        for event in recording.events:
            assert all(isinstance(block.text, str) for block in content(recording, event.id))


def test_a_generated_session_has_the_totals_that_were_written(tmp_path):
    written = write_session(tmp_path, 2_000_000)
    library = Library(tmp_path)
    assert library.counts() == {**written.totals, "usageUnknown": 0}
    assert {row["lineage"] for row in library.tree()} == {"root", "attached"}
    assert any(run.totals.compactions for run in library.runs())
    assert not library.report.problems


def test_generated_files_are_seeded_and_of_the_size_asked_for(tmp_path):
    first, second = (write_sessions(tmp_path / name, 600_000, 3) for name in "ab")
    assert [each.path.read_bytes() for each in first] == [each.path.read_bytes() for each in second]
    assert all(200_000 <= each.size < 250_000 for each in first)
    assert all(one.session != other.session for one, other in pairwise(first))
    [run] = Library(write_run(tmp_path, 101).path).runs()
    assert run.event_count == 101
