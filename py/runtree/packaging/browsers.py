"""Finds an installed browser, and installs a missing one where that needs no questions."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from runtree.packaging import Browser, SetupError

# Firefox ESR comes first because later releases refuse automated input on extension pages.
_COMMANDS: dict[Browser, list[str]] = {
    "chrome": ["chromium", "google-chrome", "google-chrome-stable", "chromium-browser", "chrome"],
    "firefox": ["firefox-esr", "firefox"],
}
_MACOS_APPLICATIONS = Path("/Applications")
_MACOS_APPS: dict[Browser, list[str]] = {
    "chrome": ["Google Chrome.app/Contents/MacOS/Google Chrome", "Chromium.app/Contents/MacOS/Chromium"],
    "firefox": ["Firefox.app/Contents/MacOS/firefox"],
}
_WINDOWS_PROGRAMS: dict[Browser, list[str]] = {
    "chrome": ["Google/Chrome/Application/chrome.exe", "Chromium/Application/chrome.exe"],
    "firefox": ["Mozilla Firefox/firefox.exe"],
}
_INSTALL_COMMANDS = {
    "apt-get": {"chrome": "sudo apt-get install chromium", "firefox": "sudo apt-get install firefox-esr"},
    "dnf": {"chrome": "sudo dnf install chromium", "firefox": "sudo dnf install firefox"},
    "pacman": {"chrome": "sudo pacman -S chromium", "firefox": "sudo pacman -S firefox"},
    "snap": {"chrome": "sudo snap install chromium", "firefox": "sudo snap install firefox"},
    "brew": {"chrome": "brew install --cask google-chrome", "firefox": "brew install --cask firefox@esr"},
    "winget": {"chrome": "winget install Google.Chrome", "firefox": "winget install Mozilla.Firefox.ESR"},
}


def find(browser: Browser, system: str = sys.platform) -> str | None:
    if given := os.environ.get(_variable(browser)):
        return executable(given)
    return next(filter(None, map(shutil.which, usual_places(browser, system))), None)


def executable(given: str) -> str:
    if path := shutil.which(given):
        return path
    raise SetupError(f"{given}: there is no such program")


def usual_places(browser: Browser, system: str) -> list[str]:
    """The command names and full paths under which a browser may be found, the most likely first."""
    if system == "darwin":
        folders, programs = [_MACOS_APPLICATIONS, Path.home() / "Applications"], _MACOS_APPS[browser]
    elif system == "win32":
        names = ["PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"]
        folders, programs = [Path(os.environ[name]) for name in names if name in os.environ], _WINDOWS_PROGRAMS[browser]
    else:
        folders, programs = [], []
    return [*(str(folder / program) for program in programs for folder in folders), *_COMMANDS[browser]]


def require(browser: Browser) -> str:
    if path := find(browser):
        return path
    raise SetupError(f"{browser.title()} was not found. {_advice(browser)}, or set {_variable(browser)} to its path.")


def install_if_missing(browser: Browser) -> None:
    """Install a missing browser, but only as root on Debian, as in a container.

    Elsewhere `require` prints the command.
    """
    if find(browser) or _distribution() != "debian" or not is_root():
        return
    install = [*_INSTALL_COMMANDS["apt-get"][browser].split()[1:], "--yes", "--no-install-recommends"]
    for command in (["apt-get", "update"], install):
        if subprocess.call(command, stdout=sys.stderr, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"}):
            raise SetupError(f"{' '.join(command)} failed; its message is above.")


def is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0


def _advice(browser: Browser) -> str:
    # Ubuntu has apt-get, but ships both browsers as snaps.
    managers = ["snap"] if _distribution() == "ubuntu" else _INSTALL_COMMANDS
    manager = next(filter(shutil.which, managers), None)
    return f"Install it with `{_INSTALL_COMMANDS[manager][browser]}`" if manager else "Install it"


def _distribution() -> str | None:
    return platform.freedesktop_os_release()["ID"] if Path("/etc/os-release").exists() else None


def _variable(browser: Browser) -> str:
    return f"RUNTREE_{browser.upper()}"
