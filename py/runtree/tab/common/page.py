"""The page as Python uses it: drawing into the DOM, routing its events to handlers, and the busy state."""

import asyncio
import sys
import traceback
from collections.abc import Awaitable, Callable
from typing import Any

from markupsafe import Markup

from runtree.store.database import StoreError
from runtree.views.importing.sources import system_of
from runtree.views.rendering import render

# Called with the element that names the action, and the event. Whatever it returns to be awaited keeps the page busy.
Handler = Callable[[Any, Any], Awaitable[None] | None]

NOTICE_SECONDS = 2.5
# Time enough to draw a frame, even on a slow machine.
DRAWING_SECONDS = 0.08
EDGE_PIXELS = 60
_EAGER: dict[str, Any] = {"eager_start": True} if sys.version_info >= (3, 12) else {}


def scroll_into_sight(scroller: Any, element: Any) -> None:
    """Scrolls an element to the middle, unless it is absent or well in sight.

    Unlike `scrollIntoView`, this moves only the one scroller.
    """
    if element:
        below_top = element.getBoundingClientRect().top - scroller.getBoundingClientRect().top
        if not 0 <= below_top <= scroller.clientHeight - EDGE_PIXELS:
            scroller.scrollTop += below_top - scroller.clientHeight / 2


class Page:
    def __init__(self, window: Any) -> None:
        self.window, self.document, self.bridge = window, window.document, window.bridge
        self.system = system_of(window.navigator.userAgent)
        self._root = self.document.documentElement
        self._handlers: dict[str, Handler] = {}
        self._tasks: set[asyncio.Future[None]] = set()
        self._after_handler: list[Awaitable[None]] | None = None  # while an event is handled, the work that it asks for
        self._painted: dict[str, str] = {}
        self._notice: asyncio.TimerHandle | None = None
        self._events = self.bridge.connect(self._dispatch)
        self.handle({"dismiss-message": lambda *_: self.paint("message", "")})
        self.handle({"close-dialog": lambda *_: self.close_dialog()})

    def __getitem__(self, element_id: str) -> Any:
        """The element with this id, or a falsy value if there is none."""
        return self.document.getElementById(element_id)

    def handle(self, handlers: dict[str, Handler]) -> None:
        """Registers handlers under the names that templates use, as in data-click="refresh"."""
        self._handlers |= handlers

    def listen(self) -> None:
        """Starts passing the elements' events on. Call it once every action has its handler."""
        self._events.listen()

    def on(self, target: Any, event_type: str, action: str, handler: Handler) -> None:
        """Listens to one target, such as the window, a worker or a channel."""
        self._handlers[action] = handler
        self._events.on(target, event_type, action)

    def paint(self, element_id: str, html: str) -> None:
        """Changes an element's content in place, which keeps focus, scroll and open sections. Empty HTML hides it."""
        element = self[element_id]
        element.hidden = not html
        self.bridge.morph(element, str(html))

    def paint_if_changed(self, element_id: str, html: str) -> None:
        """Paints unless this HTML was the last painted there. Only for regions that nothing else redraws."""
        if self._painted.get(element_id) != html:
            self._painted[element_id] = html
            self.paint(element_id, html)

    def replace(self, element_id: str, html: str) -> None:
        """Replaces an element's content. It is quicker than `paint`, but keeps no focus or scroll."""
        self[element_id].innerHTML = str(html)

    def focus_field(self, element_id: str) -> None:
        self[element_id].focus()
        self[element_id].select()

    def show_dialog(self, html: Markup) -> None:
        self.close_dialog()
        self.replace("dialog", html)
        self["dialog"].showModal()

    def close_dialog(self) -> None:
        self["dialog"].close()
        self.replace("dialog", "")

    def tell(self, text: str, *, stays: bool = False) -> None:
        """Shows a message, which soon goes unless it `stays`."""
        if self._notice:
            self._notice.cancel()
        self.paint("message", render("common/message.html", text=text, stays=stays))
        self._notice = None if stays else asyncio.get_event_loop().call_later(NOTICE_SECONDS, self.paint, "message", "")

    async def copy(self, text: str) -> None:
        await self.window.navigator.clipboard.writeText(text)
        self.tell("Copied")

    def save(self, name: str, content: Any) -> None:
        """Downloads a text or a Blob."""
        link = self.document.createElement("a")
        link.download = name
        link.href = self.window.URL.createObjectURL(self.window.Blob.new(self.window.Array.of(content)))
        link.click()
        asyncio.get_event_loop().call_later(60, self.window.URL.revokeObjectURL, link.href)

    def attempt(self, work: Awaitable[None]) -> None:
        """Starts work in the background, and shows any failure. The page is busy until all such work is over."""
        if self._after_handler is None:
            self._watch(asyncio.ensure_future(self.guarded(work)))
        else:
            self._after_handler.append(work)

    async def guarded(self, work: Awaitable[None]) -> None:
        """Awaits work, and shows a failure instead of raising it."""
        try:
            await work
        except StoreError as error:
            self.tell(str(error), stays=True)
        except Exception as error:  # noqa: BLE001 (shown to the user, and logged)
            self._crashed(error)

    def fail(self, cause: str) -> None:
        """Shows an error after which nothing more can be done in this tab."""
        self._root.dataset.state = "failed"
        self["failure"].textContent, self["failure"].hidden = cause, False

    def started(self) -> None:
        if self._root.dataset.state == "starting":
            self._root.dataset.state = "busy" if self._tasks else "ready"

    def _watch(self, task: "asyncio.Future[None]") -> None:
        if task.done():
            return
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        if self._root.dataset.state == "ready":
            self._root.dataset.state = "busy"

    def _finished(self, task: "asyncio.Future[None]") -> None:
        self._tasks.discard(task)
        if not self._tasks and self._root.dataset.state == "busy":
            self._root.dataset.state = "ready"

    def _dispatch(self, action: str, element: Any, event: Any) -> None:
        """Calls a handler, and begins its work before the event is over.

        After a click or a key, Chrome holds every task back until the next frame, which would so show nothing new.
        """
        outer, self._after_handler = self._after_handler, []  # A handler may cause an event itself.
        try:
            if work := self._handlers[action](element, event):
                self.attempt(work)
        except Exception as error:  # noqa: BLE001 (shown to the user, and logged)
            self._crashed(error)
        asked, self._after_handler = self._after_handler, outer
        for work in asked:
            if outer is None:
                self._watch(asyncio.get_event_loop().create_task(self.guarded(work), **_EAGER))
            else:
                self.attempt(work)

    def _crashed(self, error: Exception) -> None:
        traceback.print_exception(error, file=sys.stderr)
        last_line = "".join(traceback.format_exception_only(error)).strip().rpartition("\n")[2]
        self.tell(f"Something went wrong. {last_line}", stays=True)
