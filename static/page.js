// The page's bridge for py/runtree/tab: it forwards events and patches the DOM. It decides nothing.
import { database } from "./database.js";
import { folders } from "./folders.js";
import { compiled } from "./fetching.js";
import { Idiomorph } from "./vendor/idiomorph.esm.js";

const EVENTS = [
  "click",
  "input",
  "change",
  "keydown",
  "scroll",
  "wheel",
  "pointerdown",
  "pointermove",
  "dragover",
  "dragleave",
  "drop",
];
const callbacks = {
  // The user owns whether a section is open, and an element marked data-kept is drawn apart from its parent.
  beforeAttributeUpdated: (name) => name !== "open",
  beforeNodeMorphed: (old, next) => !(old.hasAttribute?.("data-kept") && old.id === next.id),
};

// An element names its action for each kind of event: <button data-click="refresh">. A key that one action leaves
// alone goes on to the next one out.
function forward(type, handle) {
  const selector = type === "click" ? '[data-click], a[href^="#"]' : `[data-${type}]`;
  const listener = (event) => {
    for (let element = event.target.closest?.(selector); element;) {
      const outer = type === "keydown" && element.parentElement?.closest(selector);
      handle(element.dataset[type] ?? "follow-link", element, event);
      element = !event.defaultPrevented && outer;
    }
  };
  // A wheel listener makes scrolling wait for Python, so it listens only where a wheel can zoom.
  const target = type === "wheel" ? document.getElementById("view") : document;
  target.addEventListener(type, listener, { capture: true, passive: false });
}

// A list draws only the rows in sight, so a change of its size counts as a scroll.
const resizing = new ResizeObserver(([{ target }]) => target.dispatchEvent(new Event("scroll")));
resizing.observe(document.getElementById("tree-scroller"));

export const bridge = {
  database,
  folders,
  runtime: await compiled,

  connect(handler) {
    const handle = handler.copy();
    return {
      listen: () => EVENTS.forEach((type) => forward(type, handle)),
      on: (target, type, action) => target.addEventListener(type, (event) => handle(action, target, event)),
    };
  },

  morph: (element, html) => void Idiomorph.morph(element, html, { morphStyle: "innerHTML", callbacks }),
};
