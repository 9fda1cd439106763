"""Which paths of a followed folder are looked at, and which count as changed."""

from runtree.analysis.survey import RECENT_FILES, SWEEP_OBSERVED, SWEEP_POLLED, Sight, Survey
from runtree.model import Problem, Report
from runtree.views.following import Followed, Phase, draw


def look(survey, disk, paths):
    """`disk` has each file's time by its path. Returns the files that changed."""
    while paths:
        path, *paths = paths
        names = {each.removeprefix(f"{path}/").split("/")[0] for each in disk if each.startswith(f"{path}/")}
        sight = Sight(modified=disk[path]) if path in disk else Sight(list(names)) if names else Sight(error="gone")
        paths += survey.saw(path, sight)
    changed, survey.changed = survey.changed, set()
    return changed


def surveyed():
    disk = {f"r/old{number // 50}/{number}.jsonl": number for number in range(1000)}
    disk |= {"r/p/s/subagents/a.jsonl": 0, "r/p/s.jsonl": 5000}
    survey = Survey("r")
    assert look(survey, disk, survey.everything()) == disk.keys()
    return survey, disk


def test_an_idle_round_is_small_and_finds_nothing():
    survey, disk = surveyed()
    due = survey.due_when_polling()
    assert len(due) < SWEEP_POLLED + 2 * RECENT_FILES
    assert len(survey.due_when_told([])) == SWEEP_OBSERVED
    assert not look(survey, disk, due)


def test_one_round_of_polling_finds_what_an_active_session_writes():
    survey, disk = surveyed()
    written = dict.fromkeys(["r/p/s.jsonl", "r/p/s/subagents/b.jsonl", "r/p/t.jsonl", "r/new/deep/u.jsonl"], 6000)
    assert look(survey, disk | written, survey.due_when_polling()) == written.keys()


def test_polling_comes_round_to_every_file():
    survey, disk = surveyed()
    disk = dict.fromkeys(disk, -1)
    rounds = len(survey.everything()) // SWEEP_POLLED + 1
    assert set().union(*(look(survey, disk, survey.due_when_polling()) for _ in range(rounds))) == disk.keys()


def test_a_notice_of_an_unknown_path_leads_to_it_through_its_folders():
    survey, disk = surveyed()
    path = "r/old19/x/y/z.jsonl"
    assert look(survey, disk | {path: 1}, survey.due_when_told([path])) == {path}


def test_what_was_deleted_is_forgotten_and_is_no_change():
    survey, disk = surveyed()
    left = {path: time for path, time in disk.items() if not path.startswith("r/p/")}
    assert not look(survey, left, survey.due_when_polling())
    assert survey.files.keys() == left.keys()
    look(survey, {}, ["r"])
    assert survey.error == "gone"
    assert (look(survey, left, survey.everything()), survey.error) == (left.keys(), "")


def test_a_problem_is_listed_as_text_until_its_file_is_read_again():
    shown = Followed("r", True, Phase.LIVE)
    shown.note(Report(problems=[Problem("r/<a>", "broken"), Problem("r/b", "cut")]), ["r/<a>", "r/b"])
    shown.note(Report(), ["r/b"])
    assert "1 skipped" in draw([shown])
    assert "<code>r/&lt;a&gt;</code>: broken" in draw([shown])
