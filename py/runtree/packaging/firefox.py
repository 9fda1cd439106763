"""Opens the tab in Firefox, over Marionette, which can be told to close its port once the work is done.

Firefox keeps only signed add-ons, so ours is installed as a temporary one at each start.
"""

import json
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import Any

from runtree.packaging import SetupError
from runtree.packaging.identity import FIREFOX_ORIGIN_PREFERENCES, tab_address
from runtree.packaging.session import PATIENCE_SECONDS, Pairing, running, wait_for_tab, wait_until

_PREFERENCES = FIREFOX_ORIGIN_PREFERENCES | {
    "marionette.port": 0,
    # Automation's usual settings switch off protections that a person's browser should keep.
    "remote.prefs.recommended": False,
    "browser.aboutwelcome.enabled": False,
    "browser.preonboarding.enabled": False,
    "browser.sessionstore.resume_from_crash": False,
    "browser.shell.checkDefaultBrowser": False,
    "browser.startup.homepage_override.mstone": "ignore",
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
}


@contextmanager
def opened(
    program: str, folder: Path, profile: Path, *, headless: bool, pairing: Pairing = None
) -> Iterator[subprocess.Popen[bytes]]:
    """Yields the browser once the tab is ready and the port is closed."""
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in _PREFERENCES.items()]
    (profile / "user.js").write_text("".join(lines), encoding="utf-8")
    port_file = profile / "MarionetteActivePort"
    port_file.unlink(missing_ok=True)
    flags = ["--profile", str(profile), "--no-remote", "--marionette", "--remote-allow-system-access"]
    if headless:
        flags.append("--headless")
    if sys.platform == "win32":
        flags.append("--wait-for-browser")  # Otherwise the process that we start hands over to another and exits.

    def port() -> str | None:
        if process.poll() is not None:
            raise EOFError
        return port_file.read_text() if port_file.exists() else None

    with running([program, *flags, "about:blank"], profile) as process:
        address = ("127.0.0.1", int(wait_until(port, f"Firefox to start. Is it already open on {profile}?")))
        with socket.create_connection(address, PATIENCE_SECONDS) as connection, connection.makefile("rwb") as stream:
            _show_tab(stream, folder, pairing)
        yield process


def send_packet(stream: BufferedIOBase, message: object) -> None:
    """Send a message as LENGTH:JSON, which is how Marionette and the remote debugging protocol both frame it."""
    packet = json.dumps(message).encode()
    stream.write(b"%d:%s" % (len(packet), packet))
    stream.flush()


def receive_packet(stream: BufferedIOBase) -> Any:
    length = b""
    while (byte := stream.read(1)) != b":":
        if not byte:
            raise EOFError
        length += byte
    return json.loads(stream.read(int(length)))


def _show_tab(stream: BufferedIOBase, folder: Path, pairing: Pairing) -> None:
    def ask(command: str, **parameters: object) -> Any:
        send_packet(stream, [0, 0, command, parameters])
        _, _, error, result = receive_packet(stream)
        if error:
            raise SetupError(f"Firefox refused {command}: {error['message']}")
        return result

    receive_packet(stream)  # The greeting.
    ask("WebDriver:NewSession")
    ask("Marionette:AcceptConnections", value=False)
    ask("Addon:Install", path=str(folder), temporary=True)
    ask("WebDriver:Navigate", url=tab_address("firefox"))
    wait_for_tab(lambda script: ask("WebDriver:ExecuteScript", script=f"return {script}", args=[])["value"], pairing)
    ask("WebDriver:DeleteSession")
