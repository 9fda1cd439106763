"""Opening the tab in the kinds of Chrome that the browser tests cannot have, played by a script."""

import shlex
import sys
from pathlib import Path

import pytest

from runtree.packaging import SetupError, chrome
from runtree.packaging.identity import tab_address


@pytest.fixture
def open_in(tmp_path, monkeypatch):
    """Opens the tab, closes the browser, and returns the commands that it was sent."""
    program = tmp_path / "chrome"
    script = Path(__file__).with_name("scripted_chrome.py")
    program.write_text(f"#!/bin/sh\nexec {shlex.join([sys.executable, str(script)])}\n")
    program.chmod(0o755)

    def open_in(kind):
        monkeypatch.setenv("CHROME", kind)
        with chrome.opened(str(program), tmp_path / "extension", tmp_path / "profile", headless=True) as process:
            assert process.poll() is None
        assert process.poll() is not None
        return (tmp_path / "profile.log").read_text().split()

    return open_in


def test_chromium_takes_the_extension_from_its_command_line(open_in):
    assert open_in("unbranded")[2:4] == ["Page.navigate", "Runtime.evaluate"]


def test_branded_chrome_is_given_the_extension_over_the_pipe(open_in):
    assert open_in("branded")[2:6] == ["Page.navigate", "Extensions.loadUnpacked", "Page.navigate", "Runtime.evaluate"]


def test_a_chrome_that_refuses_gets_the_three_manual_steps(open_in, tmp_path):
    with pytest.raises(SetupError) as error:
        open_in("managed")
    cause, first, second, third = str(error.value).splitlines()
    assert "Method not available." in cause
    assert "chrome://extensions" in first
    assert second.endswith(str(tmp_path / "extension"))
    assert third.endswith(tab_address("chrome"))


def test_a_tab_that_fails_is_not_called_ready(open_in):
    with pytest.raises(SetupError, match="Runtree could not start"):
        open_in("failing")


def test_a_chrome_that_quits_at_once_is_explained(open_in):
    with pytest.raises(SetupError, match=r"open already on .*profile, .* Its log is .*profile\.log"):
        open_in("busy")
