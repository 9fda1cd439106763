"""OpenTelemetry traces in the tab."""

import time

from tests.browser.tab import Tab
from tests.generate import live_spans
from tests.generate.otlp import START, agent, chat, message, run_id, tool, write

LEAD = agent(1, None, {"session.id": "trip"}, name="planner", tokens=(10, 2), lasts=90)
BELOW = [chat(2, 1, tokens=(10, 2), asked="Plan a trip"), tool(3, 1, lasts=40), agent(4, 3, name="scout")]


def test_a_trace_in_two_files_becomes_one_tree(extension, tmp_path):
    tab = Tab(extension).import_files(write(tmp_path / "early.jsonl", BELOW))
    tab.import_files(write(tmp_path / "late.jsonl", [LEAD])).open_run(run_id(4))
    assert tab.rows() == ["trip", f"  {run_id(1)}", f"    {run_id(4)}"]


def test_protobuf_is_read_with_the_library_loaded_on_demand(extension, tmp_path):
    (tmp_path / "trace.pb").write_bytes(message([LEAD, *BELOW]).SerializeToString())
    tab = Tab(extension).import_files(tmp_path / "trace.pb").open_run(run_id(4))
    assert tab.rows() == ["trip", f"  {run_id(1)}", f"    {run_id(4)}"]


def test_a_trace_reads_running_while_its_spans_are_recent(extension, tmp_path):
    recent = chat(2, 1, start=round(time.time() * 1000) - START)
    tab = Tab(extension).import_files(write(tmp_path / "live.jsonl", [recent])).open_run(run_id(2))
    assert tab.page.locator("#tree .chip").all_inner_texts() == ["running", "running"]
    assert "Running" in tab.page.locator("#header").inner_text()


def test_a_long_trace_grows_in_place(extension, tmp_path):
    spans = live_spans.one_run(520)
    spans[-2] = tool(9999, 1, name="the_last_call", result="Quetzalcoatl", start=10**7)
    lines, tab = [spans[:500], spans[500:510], spans[510:-1]], Tab(extension)
    for count in range(1, len(lines) + 1):
        tab.import_files(write(tmp_path / "live.jsonl", *lines[:count]))
    assert "0 added, 1 updated" in tab.text("#report")
    tab.fill("#search", "quetzalcoatl").click(".hit")
    assert "the_last_call" in tab.text("#inspector")
    assert "Quetzalcoatl" in tab.text("#inspector")
