// The worker's entry: restores Python and passes it every message, in order, also those that came while it started.
import { database } from "./database.js";
import { compiled, loadPyodide, read } from "./interpreter.js";

const native = read("native.zip");
const started = loadPyodide().then(async (pyodide) => {
  let libraries;
  const unpack = (zip) => {
    pyodide.unpackArchive(zip, "zip", { extractDir: pyodide._api.sitePackages });
    pyodide.pyimport("importlib").invalidate_caches();
  };
  const loadLibraries = () => (libraries ??= read("libraries.zip").then(unpack));
  const runtime = await compiled;
  function startWorker() {
    const worker = new Worker("worker.js", { type: "module", name: "reader" });
    worker.postMessage(runtime);
    return worker;
  }
  unpack(await native);
  return pyodide.pyimport("runtree.worker.main").start({ scope: self, database, loadLibraries, startWorker });
});

// Unlike a rejected promise, reportError reaches the page, as the Worker's `error` event.
started.catch(reportError);
self.onmessage = ({ data }) => {
  // The first message is the compiled runtime, which interpreter.js takes.
  if (!(data instanceof WebAssembly.Module)) started.then((handle) => handle(data)).catch(reportError);
};
