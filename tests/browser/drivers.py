"""Starts each system browser under Playwright, with the built extension loaded."""

import json
import socket
import time

from runtree.cli.extension import browsers
from runtree.cli.extension.identity import FIREFOX_ORIGIN_PREFERENCE


def launch_chrome(playwright, profile, downloads, folder, **options):
    return playwright.chromium.launch_persistent_context(
        profile,
        executable_path=browsers.require("chrome"),
        args=[f"--load-extension={folder}"],
        ignore_default_args=["--disable-extensions", "--hide-scrollbars"],
        downloads_path=downloads,
        **options,
    )


def launch_firefox(playwright, profile, downloads, folder, **options):
    port = _free_port()
    preferences = {
        "devtools.debugger.remote-enabled": True,
        "devtools.debugger.prompt-connection": False,
        "devtools.chrome.enabled": True,
        # The prompt is part of the browser's own window, out of a test's reach.
        "extensions.webextOptionalPermissionPrompts": False,
        "layout.css.prefers-color-scheme.content-override": 0 if options.get("color_scheme") == "dark" else 1,
    }
    context = playwright.firefox.launch_persistent_context(
        profile,
        channel="moz-firefox",
        executable_path=browsers.require("firefox"),
        args=["--remote-allow-system-access", f"--start-debugger-server={port}"],
        firefox_user_prefs=preferences | FIREFOX_ORIGIN_PREFERENCE,
        downloads_path=downloads,
        **options,
    )
    _install_temporary_addon(port, folder)
    return context


LAUNCHERS = {"chrome": launch_chrome, "firefox": launch_firefox}


def wait_until(condition, what, seconds=30, pause=time.sleep):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        pause(0.02)
    return value


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def _install_temporary_addon(port, folder):
    """Speaks Firefox's remote debugging protocol, whose packets are LENGTH:JSON."""

    def connect():
        try:
            return socket.create_connection(("127.0.0.1", port), timeout=60)
        except ConnectionRefusedError:
            return None

    with wait_until(connect, "Firefox's debugger") as connection, connection.makefile("rb") as replies:

        def receive():
            return json.loads(replies.read(int(b"".join(iter(lambda: replies.read(1) or b":", b":")))))

        def ask(actor, **request):
            packet = json.dumps({"to": actor, **request}).encode()
            connection.sendall(b"%d:%s" % (len(packet), packet))
            reply = next(reply for reply in iter(receive, None) if reply["from"] == actor and "type" not in reply)
            assert "error" not in reply, reply
            return reply

        receive()
        ask(ask("root", type="getRoot")["addonsActor"], type="installTemporaryAddon", addonPath=str(folder))
