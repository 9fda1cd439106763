"""Dropping files and folders of the real disk on a page."""

from tests.browser.drivers import call_in_firefox

# Headless Firefox has no drag service. So its main process hands the files to the page, which makes the event.
_RECEIVE = """address => Services.cpmm.addMessageListener("drop", function drop({data: files}) {
    Services.cpmm.removeMessageListener("drop", drop);
    [...Services.ww.getWindowEnumerator()].findLast(each => each.location.href === address)?.postMessage(files, "*");
})"""

_SEND = """paths => {
    const files = paths.map(path => {
        const data = new (Services.wm.getMostRecentBrowserWindow().DataTransfer)();
        const file = Cc["@mozilla.org/file/local;1"].createInstance(Ci.nsIFile);
        file.initWithPath(path);
        data.mozSetDataAt("application/x-moz-file", file, 0);
        return data.files[0];
    });
    Services.ppmm.broadcastAsyncMessage("drop", files);
}"""

_EXPECT_DROP = """() => {
    window.onmessage = ({data: files}) => {
        const dataTransfer = new DataTransfer();
        files.forEach(file => dataTransfer.items.add(file));
        document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
    };
    window.dropped = new Promise((done, fail) => {
        addEventListener("drop", () => done(), {capture: true});
        setTimeout(() => fail(new Error("nothing was dropped")), 60000);
    });
}"""


def drop(extension, page, *paths):
    names = [str(path.resolve()) for path in paths]
    page.evaluate(_EXPECT_DROP)
    if extension.browser == "firefox":
        call_in_firefox(extension.context, _RECEIVE, page.evaluate("location.href"), in_main_process=False)
        call_in_firefox(extension.context, _SEND, names)
    else:
        session = extension.context.new_cdp_session(page)
        data = {"items": [], "files": names, "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            session.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": 300, "data": data})
        session.detach()
    page.evaluate("window.dropped")
