"""What every format must do with the real samples. A format's tests call these with its name."""

import json

from runtree import formats
from runtree.cli.inputs import files_at
from runtree.formats.files import expand, open_source
from runtree.model import Totals
from tests.library import Library


def assert_matches_expected(samples, folder, *, is_thread=lambda run, wanted: run.thread == wanted["session_id"]):
    """Imports a folder of samples and checks each session of its `expected.json`. Returns the library.

    `is_thread` picks the runs of a session's own thread, for a format that names it otherwise than that file does.
    """
    library = Library(samples / folder)
    assert library.report.problems == []
    runs = library.runs()
    for wanted in json.loads((samples / folder / "expected.json").read_text())["sessions"]:
        own = [run for run in runs if is_thread(run, wanted)]
        below = _descendants(own, runs)
        totals = Totals.sum(run.totals for run in (own + below if wanted["includes_subagents"] else own))
        found = {
            "model_calls": totals.model_calls,
            "tool_calls": totals.tool_calls,
            "input_tokens": totals.usage.context,
            "cached_input_tokens": totals.cache_read,
            "output_tokens": totals.output,
        }
        for name, figure in found.items():
            # Null is what the files cannot tell: a count of calls may still be made, but no tokens may be made up.
            if wanted[name] is not None or name.endswith("_tokens"):
                assert figure == wanted[name] or (not totals.model_calls and not wanted[name]), (wanted["file"], name)
        if wanted["subagents"] is not None:
            # A subagent with a file of its own may be missing from the samples.
            absent = wanted["subagents"] - len({run.thread for run in below})
            assert absent == 0 if wanted["includes_subagents"] else absent >= 0, wanted["file"]
        if parents := [run for run in runs if run.thread == wanted["parent_session_id"]]:
            assert set(map(id, own)) <= set(map(id, _descendants(parents, runs))), wanted["file"]
    return library


def assert_refuses_other_samples(samples, name, *own_folders):
    """The format claims no file outside its own folders, by default the one that has its name."""
    known = formats.FORMATS[name]
    others = [folder for folder in samples.iterdir() if folder.is_dir() and folder.name not in (own_folders or [name])]
    claimed = []
    for file in expand(files_at(others), lambda *_: None):
        with open_source(file, lambda _: None, None) as source:
            claimed += [file.path] if known.recognises(source) else []
    assert claimed == [], claimed


def _descendants(ancestors, runs):
    family = list(ancestors)
    for parent in family:
        family += [
            run for run in runs if run.parent_id == parent.id and run.session == parent.session and run not in family
        ]
    return family[len(ancestors) :]
