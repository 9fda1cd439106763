"""`runtree export`, to every target."""

import csv
import io
import json
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from runtree.cli.main import main
from runtree.formats import example
from runtree.views.export.targets import TARGETS
from tests.generate import otlp
from tests.generate.leaks import ANTHROPIC, GITHUB, PASSWORD, hostile_runs, leaky_runs
from tests.generate.webbrain import START, call, document, run, screenshot, tool, write
from tests.library import Library
from tests.unit.formats.claude_code.script import Script

SHARED = [name for name, target in TARGETS.items() if not target.is_faithful]
IMPORTABLE = ["webbrain", "otlp-json", "otlp-proto", "atif"]


@pytest.fixture
def export(tmp_path):
    """The bytes that these runs, or this path, export to."""

    def exported(target, runs, *flags):
        source = runs if isinstance(runs, Path) else write(tmp_path / "in.json", runs)
        assert main(["export", "--to", target, "-o", str(tmp_path / "out"), *flags, str(source)]) == 0
        return (tmp_path / "out").read_bytes()

    return exported


@pytest.fixture
def sessions(tmp_path):
    """A folder of several sessions, in several formats."""
    for file in example.files():
        path = tmp_path / "sessions" / file.path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.open().read())
    write(tmp_path / "sessions" / "lone.json", [run("lone", None, events=call())], standalone=True)
    return tmp_path / "sessions"


def rows_of(data, **dialect):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline=""), **dialect))


def elements_of(html):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


@pytest.mark.parametrize("target", SHARED)
def test_credentials_are_masked_unless_told_otherwise(export, capsys, target):
    masked = export(target, leaky_runs(), "--content")
    told = capsys.readouterr().err
    assert b"Deploy with [masked GitHub token 1]" in masked
    assert "runtree: masked password, 1 value" in told
    assert not any(secret[:12].encode() in masked + told.encode() for secret in (GITHUB, ANTHROPIC, PASSWORD))
    assert GITHUB.encode() in export(target, leaky_runs(), "--content", "--no-mask")


@pytest.mark.parametrize("target", SHARED)
def test_no_content_keeps_only_structure_and_numbers(export, target):
    said = "Confidential"
    events = [*call(1, said, input=777), tool("pay", 1, {"card": said}, result={"success": False, "error": said})]
    fields = {"userMessage": said, "finalContent": said, "tabUrl": f"https://{said}.example"}
    runs = [run("order-7", events=[*events, screenshot(caption=said)], **fields)]
    bare = export(target, runs, "--no-content", "--no-mask")
    assert [each for each in (said, "base64", "order-7", "777") if each.encode() in bare] == ["order-7", "777"]
    assert (said.encode() in export(target, runs)) == (not target.startswith("otlp"))


def test_the_faithful_export_is_unmasked_and_says_so(export, capsys):
    assert json.loads(export("webbrain", leaky_runs())) == document(leaky_runs())
    assert "nothing in it is masked" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("target", "flag"), [("webbrain", "--mask"), ("webbrain", "--no-content"), ("html", "--steps")]
)
def test_a_flag_that_cannot_be_obeyed_is_refused(tmp_path, capsys, target, flag):
    source = write(tmp_path / "in.json", leaky_runs())
    assert main(["export", "--to", target, flag, "-o", str(tmp_path / "out"), str(source)]) == 1
    assert capsys.readouterr().err.startswith(f"runtree: {flag} does not apply to {target}; it applies to ")
    assert not (tmp_path / "out").exists()


def test_an_input_is_never_overwritten(tmp_path, capsys):
    source = write(tmp_path / "in.json", leaky_runs())
    assert main(["export", "--to", "csv", "-o", str(source), str(tmp_path)]) == 1
    assert "is one of the inputs" in capsys.readouterr().err
    assert json.loads(source.read_text()) == document(leaky_runs())


@pytest.mark.parametrize("target", IMPORTABLE)
def test_several_sessions_read_back_from_one_file(export, sessions, tmp_path, target):
    export(target, sessions)
    before, after = Library(sessions), Library(tmp_path / "out")
    assert len(before.stats()["sessions"]) > 2
    assert (after.tree(), after.stats()) == (before.tree(), before.stats())


def test_sessions_keep_their_own_envelopes_through_one_file_and_a_folder(export, tmp_path):
    originals = {
        name: document([run(f"run {name}", name, events=call())], exportedAt=START + at, note=name)
        for at, name in enumerate(["../a", "A"])
    }
    (tmp_path / "in").mkdir()
    for number, original in enumerate(originals.values()):
        (tmp_path / "in" / f"{number}.json").write_text(json.dumps(original))
    export("webbrain", tmp_path / "in")
    assert main(["export", "--to", "webbrain", "-o", f"{tmp_path}/apart/", str(tmp_path / "out")]) == 0
    apart = [json.loads(path.read_text()) for path in (tmp_path / "apart").iterdir()]
    assert {each["note"]: each for each in apart} == originals


def test_standard_output_gets_only_the_export(tmp_path, capsys):
    assert main(["export", "--to", "atif", "-o", "-", str(write(tmp_path / "in.json", leaky_runs()))]) == 0
    assert json.loads(capsys.readouterr().out)["session_id"] == "s"


@pytest.mark.parametrize("flags", [[], ["--steps"]])
def test_the_columns_of_a_table_add_up_to_the_totals(export, sessions, flags):
    rows, total = rows_of(export("csv", sessions, *flags)), Library(sessions).stats()["total"]
    columns = {"model_calls": "modelCalls", "tool_calls": "toolCalls", "input_tokens": "input"}
    assert all(sum(int(row[column] or 0) for row in rows) == total[name] for column, name in columns.items())
    assert "" in {row["cache_read_tokens"] for row in rows}


@pytest.mark.parametrize("flags", [[], ["--steps"]])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_cell_is_a_formula(export, flags, delimiter):
    formulas = [run(f"{sign}A1", userMessage=f" {sign}A1", model=f"\t{sign}A1") for sign in "=+-@＝"]
    table = export("csv", hostile_runs() + formulas, *flags).decode("utf-8-sig")
    cells = [cell for row in csv.reader(io.StringIO(table, newline=""), delimiter=delimiter) for cell in row]
    assert any("'=1+1" in cell for cell in cells)
    assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))] == []


def test_a_bug_report_has_findings_totals_tree_and_steps(export):
    report = export("markdown", leaky_runs()).decode()
    assert "- Run 1: **An error ended the run**. `Gave up on [masked GitHub token 1]`" in report
    assert "| 3 | 4 | 4 | 2 | 1m 01s | 400 | – | – | 40 | – |" in report
    assert "(failed)\n  2. Task check (done)\n3. Task thanks (done)\n" in report
    assert "| 1 | ✓ Done | `Reading the settings` · `shell cat .env` |" in report
    assert "### Failure in step 2: `shell`" in report


def test_a_bug_report_says_what_it_leaves_out(export):
    failures = [
        tool(step=step, result={"success": False, "error": f"{'log ' * 2000}end {step}"}) for step in range(1, 9)
    ]
    report = export("markdown", [run("a", events=failures)]).decode()
    assert re.findall(r"end (\d)", report) == list("12348")
    assert "characters left out" in report
    assert "Not quoted: 3 failures" in report


def test_a_bug_report_has_a_prompt_that_was_typed_in_mid_run(export, tmp_path):
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": "Use the staging key"}
    session = Script().user("Deploy").call("c").result("c").chain("attachment", attachment=queued).answer()
    file = session.save(tmp_path)
    assert "### Prompt after step 1\n\n```text\nUse the staging key\n```" in export("markdown", file).decode()
    bare = export("markdown", file, "--no-content").decode()
    assert ("### Prompt after step 1" in bare, "staging" in bare) == (True, False)


@pytest.mark.parametrize(
    ("ends", "notice"),
    [
        ([None, None], "No call could be written as a span"),
        ([None, otlp.nanoseconds(99)], "Only 1 of 2 calls are spans"),
        ([], "made none of their own"),
        ([otlp.nanoseconds(99)], ""),
    ],
)
def test_calls_that_cannot_be_spans_are_told(export, tmp_path, capsys, ends, notice):
    spans = [otlp.agent(1), *(otlp.tool(number, 1, endTimeUnixNano=end) for number, end in enumerate(ends, 2))]
    export("otlp-json", otlp.write(tmp_path / "trace.json", spans), "--call-spans")
    told = capsys.readouterr().err
    assert (notice in told, bool(told)) == (True, bool(notice))


def test_the_first_form_on_offer_is_masked():
    assert next(iter(TARGETS.values())).defaults.mask


def test_hostile_text_stands_only_as_code_in_markdown(export):
    report = export("markdown", hostile_runs()).decode()
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(report)
    assert "@someone" in html
    assert not re.search("evil|script|@someone|Heading|=2", re.sub(r"(?s)<code.*?</code>", "", html))
    assert not re.search("[\u202e\x1b]", report)


def test_a_page_has_nothing_that_runs_or_loads(export):
    page = export("html", hostile_runs()).decode()
    elements = elements_of(page)
    ids = {attributes.get("id") for _, attributes in elements}
    assert "&lt;script&gt;" in page
    assert {tag for tag, _ in elements}.isdisjoint({"script", "link", "svg", "iframe", "form", "base", "object"})
    for _, attributes in elements:
        assert not any(name.startswith("on") for name in attributes)
        assert attributes.get("src", "data:image/png;").startswith("data:image/png;")
    assert {each["href"][1:] for _, each in elements if each.get("href", "").startswith("#")} <= ids


def test_a_page_has_the_colours_of_the_tab(export):
    def colours(css):
        return set(re.findall(r"--[\w-]+: light-dark.*;", css))

    tab = colours((Path(__file__).parents[2] / "static" / "css" / "common" / "base.css").read_text())
    assert set() < colours(export("html", leaky_runs()).decode()) <= tab
