"""As much of the DOM as the tab uses, over BeautifulSoup. Nothing is laid out: every element has the same size."""

from types import SimpleNamespace

from bs4 import BeautifulSoup


def _attribute(name):
    return property(lambda self: self.tag.get(name, ""), lambda self, value: self.setAttribute(name, value))


def _flag(name):
    def put(self, is_set):
        self.setAttribute(name, "") if is_set else self.removeAttribute(name)

    return property(lambda self: self.tag.has_attr(name), put)


def _parsed(html):
    return BeautifulSoup(html, "html.parser", multi_valued_attributes=None)


class Target:
    """Whatever has listeners of its own: the window, the document, a worker or a channel."""

    def __init__(self):
        self.listeners = []

    def emit(self, event_type, event=None):
        for wanted, listener in list(self.listeners):
            if wanted == event_type:
                listener(event)


class Dataset:
    def __init__(self, tag):
        vars(self)["_tag"] = tag

    def __getattr__(self, name):
        return self._tag[f"data-{name}"]

    def __setattr__(self, name, value):
        self._tag[f"data-{name}"] = value


class Element(Target):
    DOCUMENT_POSITION_FOLLOWING = 4
    scrollTop = offsetTop = 0
    clientHeight = scrollHeight = 600
    clientWidth = offsetWidth = 800
    offsetHeight = 40
    id, name, type, value = map(_attribute, ("id", "name", "type", "value"))
    hidden, open, checked = map(_flag, ("hidden", "open", "checked"))
    ariaSelected, tabIndex = map(_attribute, ("aria-selected", "tabindex"))

    def __init__(self, tag, document):
        super().__init__()
        self.tag, self._document = tag, document
        self.style = SimpleNamespace(cssText="", setProperty=lambda *_: None)

    def _of(self, tag):
        if tag is None:
            return None
        if "element" not in vars(tag):
            tag.element = Element(tag, self._document)
        return tag.element

    tagName = property(lambda self: self.tag.name.upper())
    dataset = property(lambda self: Dataset(self.tag))
    children = property(lambda self: [self._of(each) for each in self.tag.find_all(recursive=False)])
    firstElementChild = property(lambda self: self._of(self.tag.find(recursive=False)))
    lastElementChild = property(lambda self: self.children[-1])
    parentElement = property(lambda self: self._of(self.tag.parent))
    nextElementSibling = property(lambda self: self._of(self.tag.find_next_sibling()))
    previousElementSibling = property(lambda self: self._of(self.tag.find_previous_sibling()))
    textContent = property(lambda self: self.tag.get_text(), lambda self, text: setattr(self.tag, "string", text))

    def _replace_content(self, html):
        self.tag.clear()
        self.tag.extend(_parsed(html).contents)

    innerHTML = property(fset=_replace_content)

    def morph(self, html):
        """Replaces the content. An element with an id keeps its identity, and one marked data-kept its content too."""
        before = {tag["id"]: tag for tag in self.tag.find_all(id=True)}
        self.innerHTML = html
        for tag in self.tag.find_all(id=True):
            if (old := before.get(tag["id"])) is None:
                continue
            if old.has_attr("data-kept"):
                tag.replace_with(old)
            else:
                tag.element = self._of(old)
                tag.element.tag = tag

    def insertAdjacentHTML(self, side, html):
        added = _parsed(html).contents
        {
            "beforebegin": self.tag.insert_before,
            "afterend": self.tag.insert_after,
            "afterbegin": lambda *each: self.tag.insert(0, *each),
            "beforeend": lambda *each: self.tag.extend(each),
        }[side](*added)

    def remove(self):
        self.tag.extract()

    def getAttribute(self, name):
        return self.tag.get(name)

    def setAttribute(self, name, value):
        self.tag[name] = str(value)

    def removeAttribute(self, name):
        self.tag.attrs.pop(name, None)

    def querySelector(self, selector):
        return self._of(self.tag.select_one(selector))

    def querySelectorAll(self, selector):
        return [self._of(each) for each in self.tag.select(selector)]

    def closest(self, selector):
        return self._of(self.tag.css.closest(selector))

    def matches(self, selector):
        return self.tag.css.match(selector)

    def contains(self, other):
        return any(each is self.tag for each in (other.tag, *other.tag.parents))

    def compareDocumentPosition(self, other):
        return self.DOCUMENT_POSITION_FOLLOWING * any(each is other.tag for each in self.tag.next_elements)

    def checkVisibility(self):
        return not self.closest("[hidden]")

    def getBoundingClientRect(self):
        return SimpleNamespace(top=0, left=0, width=self.offsetWidth, height=self.offsetHeight)

    def focus(self, **_):
        self._document.focused = self

    def blur(self):
        self._document.focused = None

    def click(self):
        self._document.dispatch("click", self)

    def showModal(self):
        self.open = True

    def close(self):
        self.open = False

    def select(self, *_):
        """Does nothing that a test can see."""

    setSelectionRange = scrollIntoView = select


class Event(SimpleNamespace):
    ctrlKey = metaKey = shiftKey = altKey = isComposing = defaultPrevented = False
    detail = 1

    def preventDefault(self):
        self.defaultPrevented = True


class Document(Element):
    def __init__(self, html):
        super().__init__(_parsed(html), self)
        self.tag.element = self
        self.documentElement, self.body = self.querySelector("html"), self.querySelector("body")
        self.focused = None
        self.handle = None  # set once the page listens

    @property
    def activeElement(self):
        return self.focused if self.focused and self.contains(self.focused) else self.body

    def getElementById(self, element_id):
        return self._of(
            next((each for each in self.tag.descendants if each.name and each.get("id") == element_id), None)
        )

    def dispatch(self, event_type, target, **facts):
        """Routes an event to the actions that its elements name, as static/page.js does."""
        event = Event(target=target, **facts)
        selector = '[data-click], a[href^="#"]' if event_type == "click" else f"[data-{event_type}]"
        element = target.closest(selector)
        while element and not event.defaultPrevented:
            outer = event_type == "keydown" and element.parentElement.closest(selector)
            self.handle(element.getAttribute(f"data-{event_type}") or "follow-link", element, event)
            element = outer
        self.emit(event_type, event)
