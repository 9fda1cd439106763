// The first script of the Traces tab in the benchmark's copy of the extension. It only watches.
const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const isReady = () => document.documentElement.dataset.state === "ready";

// A message posted from an animation frame arrives once that frame's style, layout and paint are done.
const drawn = () =>
  new Promise((resolve) =>
    requestAnimationFrame(() => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => (port1.close(), resolve(performance.now()));
      port2.postMessage(null);
    }),
  );

// The first true value of `look`, and when the frame that shows it was drawn.
const shown = (look) =>
  new Promise((resolve) => {
    const observer = new MutationObserver(async () => {
      const value = look();
      if (!value) return;
      observer.disconnect();
      resolve({ value, at: await drawn() });
    });
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  });

// Listening on the window, while capturing, comes before every listener of the tab's own.
const heard = (type) =>
  new Promise((resolve) => addEventListener(type, () => resolve(performance.now()), { capture: true, once: true }));

function hasBlank(scroller, rowSelector) {
  const top = scroller.getBoundingClientRect().top;
  const rows = all(rowSelector)
    .map((row) => row.getBoundingClientRect())
    .sort((a, b) => a.top - b.top);
  const MARGIN = 20; // less than any row's height
  const coveredTo = rows.reduce((edge, row) => (row.top <= edge + MARGIN ? Math.max(edge, row.bottom) : edge), top);
  return coveredTo + MARGIN < top + scroller.clientHeight;
}

const readerMemory = new Map();
new BroadcastChannel("readers").onmessage = ({ data }) => readerMemory.set(...data);

let interpreter;
const stderr = (line) => pageErrors.push(line);

window.stopwatch = {
  pictured: shown(() => one("[role=treeitem]")?.dataset.session),
  // The tree works while the tab is still busy with the overview.
  started: shown(
    () => document.documentElement.dataset.state !== "starting" && one("[role=treeitem]")?.dataset.session,
  ),
  ready: shown(isReady),

  // From the next event of this type until each of `looks` has been drawn. Meanwhile it notes the page's longest stall.
  async time(type, looks) {
    const start = await heard(type);
    let beat = start,
      stall = 0;
    const pulse = () => ([stall, beat] = [Math.max(stall, performance.now() - beat), performance.now()]);
    const timer = setInterval(pulse, 10);
    const ends = await Promise.all(looks.map(shown));
    clearInterval(timer);
    pulse();
    return { times: ends.map(({ at }) => at - start), values: ends.map(({ value }) => value), stall };
  },

  // A quick turn of the wheel in each frame, and now and then a jump, as by dragging the scroll bar.
  async scroll(scrollerSelector, rowSelector, frames) {
    const scroller = one(scrollerSelector),
      work = [],
      contents = new Set(),
      began = await drawn();
    let blanks = 0;
    for (let frame = 0; frame < frames; frame++) {
      const room = scroller.scrollHeight - scroller.clientHeight,
        start = heard("scroll");
      const from = scroller.scrollTop,
        to = frame % 30 === 29 ? (room * frame) / (frames + 30) : (from + 120) % (room - 120);
      scroller.scrollTop = Math.abs(to - from) < 2 ? to + 60 : to; // Standing still would raise no event.
      const end = await drawn();
      work.push(end - (await start));
      blanks += hasBlank(scroller, rowSelector);
      contents.add(
        all(rowSelector)
          .map((row) => row.id)
          .join(),
      );
    }
    return { work, blanks, redraws: contents.size, elapsed: performance.now() - began };
  },

  nodes() {
    let count = 0;
    for (const walker = document.createTreeWalker(document); walker.nextNode();) count++;
    return count;
  },

  async select(runIds) {
    for (const id of runIds) {
      location.hash = `run=${id}`;
      await shown(() => isReady() && one("#detail").dataset.detailRun === id);
    }
  },

  async pageMemory() {
    const { runPython, _module: runtime } = await (interpreter ??= (await import("/interpreter.js")).loadPyodide({
      stderr,
    }));
    const objects = runPython("__import__('gc').collect(); len(__import__('gc').get_objects())");
    runtime.enable_pyproxy_allocation_tracing();
    return {
      bytes: runtime.HEAPU8.length,
      objects,
      proxies: runtime.pyproxy_alloc_map.size + runtime._hiwire_num_refs(),
    };
  },

  // Answers only once the worker has started.
  workerMemory: () =>
    new Promise((resolve) => {
      const channel = new BroadcastChannel("benchmark");
      const timer = setInterval(() => channel.postMessage(null), 50);
      channel.onmessage = ({ data }) => (
        clearInterval(timer),
        channel.close(),
        resolve([...readerMemory.values()].reduce((a, b) => a + b, data))
      );
    }),
};
