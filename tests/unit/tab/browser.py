"""A stand-in for the browser, in which the real tab and the real worker run on CPython, over a SQLite store."""

import asyncio
from pathlib import Path
from types import SimpleNamespace

from runtree.store.sqlite import ScratchDatabase
from runtree.tab import main as tab_main
from runtree.worker import main as worker_main
from tests.unit.tab.dom import Document, Event, Target

PAGE = (Path(__file__).parents[3] / "static" / "traces.html").read_text(encoding="utf-8")
PATIENCE_SECONDS = 60


class Array(list):
    length = property(len)
    push = list.append

    def concat(self, other):
        return Array([*self, *other])

    @classmethod
    def of(cls, *items):
        return cls(items)

    new = of


class Blob:
    """Also a File, an ArrayBuffer and a Uint8Array."""

    lastModified = 1

    def __init__(self, data=b""):
        self.assign(data)

    @classmethod
    def new(cls, parts):
        return cls(b"".join(each.encode() if isinstance(each, str) else each.data for each in parts))

    def assign(self, data):
        self.data, self.size = bytes(data), len(data)

    def slice(self, start, end):
        return Blob(self.data[start:end])

    def to_bytes(self):
        return self.data

    async def blob(self):
        return self


def made_by(make):
    """A JavaScript class, as Pyodide shows one."""
    return SimpleNamespace(new=make)


class Storage(dict):
    getItem = dict.get

    def setItem(self, name, value):
        self[name] = str(value)

    def removeItem(self, name):
        self.pop(name, None)


class Worker(Target):
    """The worker's own dispatch. Messages take a turn of the loop each way, and none passes once it is terminated."""

    def __init__(self):
        super().__init__()
        self.is_terminated = False
        utc = SimpleNamespace(getTimezoneOffset=lambda: 0, resolvedOptions=lambda: SimpleNamespace(timeZone="UTC"))
        scope = SimpleNamespace(
            name="",
            Array=Array,
            Blob=Blob,
            Uint8Array=made_by(lambda _: Blob()),
            Response=made_by(lambda array: array),
            FileReaderSync=made_by(lambda: SimpleNamespace(readAsArrayBuffer=lambda blob: blob)),
            Date=made_by(lambda _: utc),
            Intl=SimpleNamespace(DateTimeFormat=made_by(lambda: utc)),
            navigator=SimpleNamespace(hardwareConcurrency=1),
            postMessage=lambda data: self._pass(self.emit, "message", Event(data=data)),
        )
        self._handle = worker_main.start(SimpleNamespace(scope=scope, database=None, loadLibraries=_nothing))

    def postMessage(self, data):
        if data:  # the first is the compiled runtime
            self._pass(self._handle, data)

    def terminate(self):
        self.is_terminated = True

    def _pass(self, receive, *message):
        asyncio.get_running_loop().call_soon(lambda: self.is_terminated or receive(*message))


async def _nothing():
    pass


class Window(Target):
    Array, Blob = Array, Blob

    def __init__(self, browser, address):
        super().__init__()
        self.document, self.localStorage = Document(PAGE), browser.local_storage
        self.entries = [address]  # of the history, up to the current one
        self.workers, self.downloads, self.copied = [], {}, []
        self.history = SimpleNamespace(pushState=self._push, replaceState=self._replace)
        self.Worker, self.BroadcastChannel = made_by(self._start_worker), made_by(browser.join_channel)
        self.URL = SimpleNamespace(createObjectURL=lambda blob: blob, revokeObjectURL=lambda _: None)
        self.document.createElement = self._download_link
        self.navigator = SimpleNamespace(
            userAgent="Linux",
            storage=SimpleNamespace(persist=lambda: None),
            clipboard=SimpleNamespace(writeText=self._copy),
        )
        self.bridge = SimpleNamespace(
            database=None,
            runtime=None,
            connect=self._connect,
            morph=lambda element, html: element.morph(html),
            folders=SimpleNamespace(chosen=lambda field: field.files),
        )

    @property
    def location(self):
        search, _, fragment = self.entries[-1].partition("#")
        return SimpleNamespace(search=search, hash=f"#{fragment}")

    def getSelection(self):
        return SimpleNamespace(isCollapsed=True)

    def _push(self, _state, _title, url):
        self.entries.append(url.removeprefix("traces.html"))

    def _replace(self, *arguments):
        self.entries.pop()
        self._push(*arguments)

    def _start_worker(self, *_, **__):
        self.workers.append(Worker())
        return self.workers[-1]

    def _download_link(self, _tag):
        link = SimpleNamespace(click=lambda: self.downloads.update({link.download: link.href.data}))
        return link

    async def _copy(self, text):
        self.copied.append(text)

    def _connect(self, handle):
        def on(target, event_type, action):
            target.listeners.append((event_type, lambda event: handle(action, target, event)))

        return SimpleNamespace(listen=lambda: setattr(self.document, "handle", handle), on=on)


class Browser:
    """One profile: a store, local storage, and the event loop of all its tabs."""

    def __init__(self, monkeypatch, runner):
        self.database, self.local_storage, self.run = ScratchDatabase(), Storage(), runner.run
        self._channels, self._states = [], []

        async def opened(*_):
            return self.database

        def remembered(*arguments, make=tab_main.State):
            self._states.append(make(*arguments))
            return self._states[-1]

        self.database.open = opened
        for module in (tab_main, worker_main):
            monkeypatch.setattr(module, "IndexedDatabase", lambda _: self.database)
        monkeypatch.setattr(tab_main, "State", remembered)
        monkeypatch.setattr(tab_main, "adopt_locale", lambda _: None)  # which would outlast the test

    def open(self, address="", prepare=lambda document: None):
        """A new tab, once it is ready. `prepare` is what happens to its page before Python starts."""
        window = Window(self, address)
        prepare(window.document)
        self.run(tab_main.start(window))
        return Tab(self, window, self._states[-1]).do(lambda: None)

    def join_channel(self, _name):
        channel = Target()
        channel.postMessage = lambda _: [each.emit("message") for each in self._channels if each is not channel]
        self._channels.append(channel)
        return channel


class Tab:
    """What a user does and sees. Each action returns when the tab is ready again."""

    def __init__(self, browser, window, state):
        self.window, self.document, self.state, self.run = window, window.document, state, browser.run

    def do(self, action):
        async def act():
            action()
            await until(lambda: self.document.documentElement.dataset.state != "busy")

        self.run(act())
        return self

    def wait_until(self, condition):
        self.run(until(condition))
        return self

    def __getitem__(self, selector):
        element = self.document.querySelector(selector)
        assert element, f"nothing matches {selector}"
        return element

    def all(self, selector):
        return self.document.querySelectorAll(selector)

    def text(self, selector):
        return " ".join(self[selector].textContent.split())

    @property
    def address(self):
        return self.window.entries[-1]

    def click(self, selector, **facts):
        element = self[selector]
        assert element.checkVisibility(), f"{selector} is hidden"
        element.focus()
        return self.do(lambda: self.document.dispatch("click", element, **facts))

    def press(self, *keys, **facts):
        for key in keys:
            self.do(lambda key=key: self.document.dispatch("keydown", self.document.activeElement, key=key, **facts))
        return self

    def fill(self, selector, value, event_type="input"):
        field = self[selector]
        field.focus()
        field.value = value
        return self.do(lambda: self.document.dispatch(event_type, field))

    def scroll(self, selector, top):
        self[selector].scrollTop = top
        return self.do(lambda: self.document.dispatch("scroll", self[selector]))

    def go(self, address):
        """As typing it in the address bar."""
        self.window.entries.append(address)
        return self.do(lambda: self.window.emit("popstate"))

    def back(self):
        self.window.entries.pop()
        return self.do(lambda: self.window.emit("popstate"))

    def import_files(self, files):
        """`files` are the bytes of each path."""
        field = self["#import-files"]
        field.files = Array(SimpleNamespace(path=path, file=Blob(data)) for path, data in files.items())
        return self.do(lambda: self.document.dispatch("change", field))


async def until(condition):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not condition():
            await asyncio.sleep(0.001)
