import pytest

from runtree.formats import FORMATS
from runtree.formats.location import Home
from runtree.views.importing.sources import whereabouts

EDITOR = Home("<config>/Code/tasks")
CODEX = Home("~/.codex/sessions", {"CODEX_HOME": "~/.codex"})


@pytest.mark.parametrize(
    ("home", "system", "variables", "folder"),
    [
        (CODEX, "darwin", {}, "~/.codex/sessions"),
        (CODEX, "linux", {"CODEX_HOME": "/data/codex"}, "/data/codex/sessions"),
        (CODEX, "linux", {"CODEX_HOME": "", "XDG_CONFIG_HOME": "/settings"}, "~/.codex/sessions"),
        (EDITOR, "darwin", {"XDG_CONFIG_HOME": "/settings"}, "~/Library/Application Support/Code/tasks"),
        (EDITOR, "freebsd14", {}, "~/.config/Code/tasks"),
        (EDITOR, "linux", {"XDG_CONFIG_HOME": "/settings"}, "/settings/Code/tasks"),
        (EDITOR, "win32", {"APPDATA": "D:/Roaming"}, "D:/Roaming/Code/tasks"),
    ],
)
def test_a_home_follows_the_system_and_its_variables(home, system, variables, folder):
    assert home.on(system, variables) == folder


@pytest.mark.parametrize("known", FORMATS.values(), ids=FORMATS)
def test_every_format_says_where_its_files_are_and_claims_no_credentials(known):
    location = known.location
    assert location.hint or (location.homes and location.traces)
    for home in location.homes:
        assert home.folder.startswith(("~/", "<config>/"))
        assert all(map(home.folder.startswith, home.moved_by.values()))
    for name in ("auth.json", ".credentials.json", "oauth_creds.json", "secrets.json", "settings.json", ".env"):
        assert not location.holds_trace(name)
        assert not location.holds_side_file(name)


def test_folders_are_listed_as_they_are_typed_on_the_system():
    assert ("Codex", "~/.codex/sessions", "") in whereabouts("linux")
    assert ("Codex", r"%USERPROFILE%\.codex\sessions", "") in whereabouts("win32")
