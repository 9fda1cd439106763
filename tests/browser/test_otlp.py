"""OpenTelemetry traces in the tab."""

import time

from tests.browser.tab import Tab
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
