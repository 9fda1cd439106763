"""Opens the tab in Chrome or Chromium, over the DevTools protocol on a private pipe. No port is ever opened.

Branded Chrome ignores --load-extension, and offers Extensions.loadUnpacked on this pipe instead.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from itertools import count
from pathlib import Path
from typing import Any

from runtree.packaging import SetupError
from runtree.packaging.browsers import is_root
from runtree.packaging.identity import tab_address
from runtree.packaging.session import Pairing, running, wait_for_tab, wait_until

_FLAGS = [
    "--remote-debugging-pipe",
    "--enable-unsafe-extension-debugging",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

_MANUAL_STEPS = """Chrome did not load the extension ({cause}). Load it by hand, in your own Chrome:
1. Open chrome://extensions and switch on Developer mode.
2. Press "Load unpacked" and choose {folder}
3. Open {address}"""


class Refusal(SetupError):  # noqa: N818
    """Chrome answered a command with an error."""


class _Pipe:
    """Chrome's DevTools pipe. Messages are JSON, each ended by a zero byte."""

    def __init__(self, commands: FileIO, replies: FileIO) -> None:
        self._commands = commands
        self._replies = replies
        self._ids = count(1)

    def ask(self, method: str, session: str | None = None, **params: object) -> Any:
        number = next(self._ids)
        command = {"id": number, "method": method, "params": params} | ({"sessionId": session} if session else {})
        self._commands.write(json.dumps(command).encode() + b"\0")
        reply = next(message for message in iter(self._receive, None) if message.get("id") == number)
        if "error" in reply:
            raise Refusal(f"{method}: {reply['error']['message']}")
        return reply["result"]

    def _receive(self) -> Any:
        message = bytearray()
        while (byte := self._replies.read(1)) != b"\0":
            if not byte:
                raise EOFError
            message += byte
        return json.loads(message)


@contextmanager
def opened(
    program: str, folder: Path, profile: Path, *, headless: bool, pairing: Pairing = None
) -> Iterator[subprocess.Popen[bytes]]:
    """Yields the browser once the tab is ready. Chrome quits when the pipe closes, so it lives only in this block."""
    flags = [*_FLAGS, f"--user-data-dir={profile}", f"--load-extension={folder}"]
    if headless:
        flags.append("--headless")
    if is_root():
        flags.append("--no-sandbox")  # Chrome refuses to start as root without it.
    their_commands, our_commands = os.pipe()
    our_replies, their_replies = os.pipe()
    pipe_flags, options = _handing_over(their_commands, their_replies)
    with (
        FileIO(our_commands, "w") as commands,
        FileIO(our_replies, "r") as replies,
        running([program, *flags, *pipe_flags, "about:blank"], profile, **options) as process,
    ):
        os.close(their_commands)
        os.close(their_replies)
        _show_tab(_Pipe(commands, replies), folder, pairing)
        yield process


def _show_tab(pipe: _Pipe, folder: Path, pairing: Pairing) -> None:
    def first_tab() -> Any:
        return next((each for each in pipe.ask("Target.getTargets")["targetInfos"] if each["type"] == "page"), None)

    def navigate() -> Any:
        return pipe.ask("Page.navigate", session, url=tab_address("chrome"))

    def evaluate(script: str) -> object:
        return pipe.ask("Runtime.evaluate", session, expression=script)["result"].get("value")

    tab = wait_until(first_tab, "Chrome's window")
    session = pipe.ask("Target.attachToTarget", targetId=tab["targetId"], flatten=True)["sessionId"]
    if navigate().get("errorText"):
        try:
            pipe.ask("Extensions.loadUnpacked", path=str(folder))
        except Refusal as cause:
            raise SetupError(_MANUAL_STEPS.format(cause=cause, folder=folder, address=tab_address("chrome"))) from cause
        navigate()
    wait_for_tab(evaluate, pairing)
    pipe.ask("Page.bringToFront", session)  # Otherwise keys would go to the address bar.
    pipe.ask("Target.detachFromTarget", sessionId=session)


def _handing_over(commands: int, replies: int) -> tuple[list[str], dict[str, Any]]:
    """The flags and the Popen options that give Chrome its ends of the pipes."""
    if sys.platform == "win32":
        import msvcrt

        handles = [msvcrt.get_osfhandle(end) for end in (commands, replies)]
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        return [f"--remote-debugging-io-pipes={handles[0]},{handles[1]}"], {"close_fds": False}

    def renumber() -> None:
        # Chrome expects descriptors 3 and 4. Copying first frees the ends from whatever numbers they have.
        for number, end in enumerate([os.dup(commands), os.dup(replies)], start=3):
            os.dup2(end, number)

    return [], {"preexec_fn": renumber, "close_fds": False}
