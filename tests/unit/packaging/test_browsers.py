"""Finding a browser, among stand-ins laid out as each system would have them."""

from pathlib import Path

import pytest

from runtree.cli.main import main
from runtree.packaging import SetupError, browsers


@pytest.fixture(autouse=True)
def install(tmp_path, monkeypatch):
    """A machine with nothing on it, and a function that puts a program there."""
    folders = {"PATH": "bin", "HOME": "home", "PROGRAMFILES": "64", "PROGRAMFILES(X86)": "32", "LOCALAPPDATA": "local"}
    for variable, folder in folders.items():
        monkeypatch.setenv(variable, str(tmp_path / folder))
    for variable in ("RUNTREE_CHROME", "RUNTREE_FIREFOX"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(browsers, "_MACOS_APPLICATIONS", tmp_path / "Applications")

    def install(name):
        program = tmp_path / name
        program.parent.mkdir(parents=True, exist_ok=True)
        program.touch(0o755)
        return str(program)

    return install


@pytest.mark.parametrize(
    ("system", "browser", "place"),
    [
        ("linux", "chrome", "bin/chromium"),
        ("linux", "chrome", "bin/chromium-browser"),
        ("linux", "chrome", "bin/google-chrome-stable"),
        ("linux", "firefox", "bin/firefox"),
        ("darwin", "chrome", "Applications/Google Chrome.app/Contents/MacOS/Google Chrome"),
        ("darwin", "chrome", "home/Applications/Chromium.app/Contents/MacOS/Chromium"),
        ("darwin", "firefox", "Applications/Firefox.app/Contents/MacOS/firefox"),
        ("win32", "chrome", "64/Google/Chrome/Application/chrome.exe"),
        ("win32", "chrome", "local/Chromium/Application/chrome.exe"),
        ("win32", "firefox", "32/Mozilla Firefox/firefox.exe"),
    ],
)
def test_a_browser_is_found_in_its_usual_place(install, system, browser, place):
    assert browsers.find(browser, system) is None
    program = install(place)
    assert browsers.find(browser, system) == program
    assert browsers.find("chrome" if browser == "firefox" else "firefox", system) is None


def test_firefox_esr_is_preferred(install):
    install("bin/firefox")
    esr = install("bin/firefox-esr")
    assert browsers.find("firefox", "linux") == esr


def test_the_variable_wins_and_must_name_a_program(install, monkeypatch):
    install("bin/chromium")
    monkeypatch.setenv("RUNTREE_CHROME", other := install("elsewhere/browser"))
    assert browsers.find("chrome") == other
    Path(other).unlink()
    with pytest.raises(SetupError, match="elsewhere/browser: there is no such program"):
        browsers.find("chrome")


@pytest.mark.parametrize(
    ("distribution", "managers", "advice"),
    [
        ("debian", ["apt-get"], "Install it with `sudo apt-get install firefox-esr`"),
        ("ubuntu", ["apt-get", "snap"], "Install it with `sudo snap install firefox`"),
        (None, ["brew"], "Install it with `brew install --cask firefox@esr`"),
        (None, ["winget"], "Install it with `winget install Mozilla.Firefox.ESR`"),
        (None, [], "Install it"),
    ],
)
def test_a_missing_browser_comes_with_the_command_to_install_it(install, monkeypatch, distribution, managers, advice):
    monkeypatch.setattr(browsers, "_distribution", lambda: distribution)
    for manager in managers:
        install(f"bin/{manager}")
    with pytest.raises(SetupError) as error:
        browsers.require("firefox")
    assert str(error.value) == f"Firefox was not found. {advice}, or set RUNTREE_FIREFOX to its path."


@pytest.mark.parametrize(
    ("distribution", "root", "installs"), [("debian", True, True), ("debian", False, False), ("ubuntu", True, False)]
)
def test_only_root_on_debian_gets_a_browser_installed(install, monkeypatch, tmp_path, distribution, root, installs):
    monkeypatch.setattr(browsers, "_distribution", lambda: distribution)
    monkeypatch.setattr(browsers, "is_root", lambda: root)
    log = tmp_path / "log"
    log.touch()
    Path(install("bin/apt-get")).write_text(f'#!/bin/sh\necho "$1 $2" >> "{log}"\n')
    browsers.install_if_missing("chrome")
    assert log.read_text() == ("update \ninstall chromium\n" if installs else "")


def test_open_names_a_wrong_path_and_makes_no_profile(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    assert main(["open", "--path", "nowhere/firefox", "--data", str(tmp_path / "data")]) == 1
    assert capsys.readouterr().err == "runtree: nowhere/firefox: there is no such program\n"
    assert not (tmp_path / "data").exists()
