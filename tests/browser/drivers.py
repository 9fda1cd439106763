"""Starts each system browser under Playwright, with the built extension loaded."""

import json
import socket
import time
from contextlib import contextmanager
from pathlib import Path

from runtree.packaging import browsers
from runtree.packaging.firefox import receive_packet, send_packet
from runtree.packaging.identity import FIREFOX_ID, FIREFOX_ORIGIN_PREFERENCES

# Runs in Firefox's main process. It answers the next file dialog with a folder.
_FOLDER_DIALOG = """path => {
    const file = Cc["@mozilla.org/file/local;1"].createInstance(Ci.nsIFile);
    file.initWithPath(path);
    const picker = {
        file, mode: Ci.nsIFilePicker.modeGetFolder, init() {}, appendFilters() {}, appendRawFilter() {},
        open: callback => Services.tm.dispatchToMainThread(() => callback.done(Ci.nsIFilePicker.returnOK)),
        QueryInterface: ChromeUtils.generateQI(["nsIFilePicker"]),
    };
    Components.manager.QueryInterface(Ci.nsIComponentRegistrar).registerFactory(Services.uuid.generateUUID(),
        "", "@mozilla.org/filepicker;1", {createInstance: id => picker.QueryInterface(id)});
}"""

# Runs in the pages' processes. It accepts the question that follows unseen, with no dialog to wait for.
_FOLDER_CONSENT = """() => {
    const prompts = {confirmFolderUpload: () => true, QueryInterface: ChromeUtils.generateQI(["nsIPromptCollection"])};
    Components.manager.QueryInterface(Ci.nsIComponentRegistrar).registerFactory(Services.uuid.generateUUID(),
        "", "@mozilla.org/embedcomp/prompt-collection;1", {createInstance: id => prompts.QueryInterface(id)});
}"""

_TOOLBAR_BUTTON = """id => {
    const {extension} = WebExtensionPolicy.getByID(id);
    extension.apiManager.global.browserActionFor(extension).triggerAction(Services.wm.getMostRecentBrowserWindow());
}"""

_CLICK_AND_WAIT = """input => new Promise((resolve, reject) => {
    input.addEventListener("change", () => resolve(), {once: true});
    input.addEventListener("cancel", () => reject(new Error("the folder was not accepted")), {once: true});
    setTimeout(() => reject(new Error("the folder dialog did not answer")), 90_000);
    input.click();
})"""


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
        # The prompt is part of the browser's own window. Only test_permission.py goes there.
        "extensions.webextOptionalPermissionPrompts": False,
        # A real drag gives the page leave to list the folder, which a test's drop cannot.
        "dom.filesystem.pathcheck.disabled": True,
        # Or each visit to about:blank starts processes, which takes a third of the suite's time.
        "fission.autostart": False,
        "dom.ipc.processCount": 1,
        "dom.ipc.keepProcessesAlive.web": 2,
        "dom.ipc.processPrelaunch.enabled": False,
        "browser.newtab.preload": False,
        "ui.prefersReducedMotion": 1,
        # The panel would take Enter and the arrow keys from the page.
        "browser.download.alwaysOpenPanel": False,
        "layout.css.prefers-color-scheme.content-override": 0 if options.get("color_scheme") == "dark" else 1,
    }
    context = playwright.firefox.launch_persistent_context(
        profile,
        channel="moz-firefox",
        executable_path=browsers.require("firefox"),
        args=["--remote-allow-system-access", f"--start-debugger-server={port}"],
        firefox_user_prefs=preferences | FIREFOX_ORIGIN_PREFERENCES,
        downloads_path=downloads,
        **options,
    )
    with _debugger(port) as ask:
        ask(ask("root", "getRoot")["addonsActor"], "installTemporaryAddon", addonPath=str(folder))
    context.debugger_port = port
    return context


def choose_folder_in_firefox(context, page, selector, folder):
    """BiDi cannot choose a folder. So stand in for the system's dialog, and let Firefox do all the rest itself."""
    call_in_firefox(context, _FOLDER_DIALOG, str(Path(folder).resolve()))
    call_in_firefox(context, _FOLDER_CONSENT, None, in_main_process=False)
    page.eval_on_selector(selector, _CLICK_AND_WAIT)


def press_toolbar_button(browser, context):
    if browser == "firefox":
        call_in_firefox(context, _TOOLBAR_BUTTON, FIREFOX_ID)
    else:
        background = context.service_workers[0] if context.service_workers else context.wait_for_event("serviceworker")
        background.evaluate("chrome.action.onClicked.dispatch({})")


def call_in_firefox(context, function, argument, *, in_main_process=True):
    """Or else in each of the processes that hold pages. Returns the last result, if that is a plain value."""
    with _debugger(context.debugger_port) as ask:
        if in_main_process:
            processes = [ask("root", "getProcess", id=0)["processDescriptor"]]
        else:
            processes = [each for each in ask("root", "listProcesses")["processes"] if not each["isParent"]]
        result = None
        for process in processes:
            console = ask(process["actor"], "getTarget")["process"]["consoleActor"]
            text = f"({function})({json.dumps(argument)})"
            result = ask(console, "evaluateJSAsync", answer="evaluationResult", text=text)["result"]
    return result


LAUNCHERS = {"chrome": launch_chrome, "firefox": launch_firefox}


def wait_until(condition, what, seconds=30):
    """The first true value of `condition()`."""
    deadline, pause = time.monotonic() + seconds, 0.02
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(pause := min(pause * 1.5, 0.25))
    return value


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def _debugger(port):
    """Yields a function that sends one request of Firefox's remote debugging protocol, and returns the reply."""

    def connect():
        try:
            return socket.create_connection(("127.0.0.1", port), timeout=60)
        except ConnectionRefusedError:
            return None

    with wait_until(connect, "Firefox's debugger") as connection, connection.makefile("rwb") as stream:

        def ask(actor, request, *, answer=None, **arguments):
            send_packet(stream, {"to": actor, "type": request, **arguments})
            packets = iter(lambda: receive_packet(stream), None)
            reply = next(each for each in packets if each["from"] == actor and each.get("type") == answer)
            assert not reply.get("error") and not reply.get("hasException"), reply.get("exceptionMessage", reply)
            return reply

        receive_packet(stream)  # The greeting.
        yield ask
