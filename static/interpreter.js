// Pyodide, restored from the memory snapshot. PyScript takes this module as its interpreter, and so does the worker.
import createRuntime from "./vendor/pyodide/pyodide.asm.mjs";
import { loadPyodide as load } from "./vendor/pyodide/pyodide.mjs";
import { compiled, heap, statics } from "./fetching.js";
export { version } from "./vendor/pyodide/pyodide.mjs";
export { compiled, read } from "./fetching.js";

// Left alone, Pyodide compiles the runtime itself, and hangs if that fails.
WebAssembly.instantiateStreaming = async (_, imports) => ({
  instance: await WebAssembly.instantiate(await compiled, imports),
  module: await compiled,
});

// Pyodide is given only its own header. The heap goes straight into memory, which saves two copies; see snapshot.py.
async function restoredRuntime(settings) {
  const runtime = await createRuntime(settings);
  const { data, dataStart, heapStart, heapEnd } = await statics;
  runtime._emscripten_resize_heap(heapEnd);
  runtime.HEAPU8.fill(0, dataStart, heapStart).set(data, dataStart);
  let at = heapStart;
  for await (const chunk of (await heap).body) {
    runtime.HEAPU8.set(chunk, at);
    at += chunk.length;
  }
  if (at !== heapEnd) throw new RangeError("snapshot.bin has the wrong length");
  return runtime;
}

const loading = load({
  // Pyodide would fetch the runtime's 10 MB again, and never read them. This leads that request to a small file.
  indexURL: "start.py?",
  lockFileURL: "vendor/pyodide/pyodide-lock.json",
  stdLibURL: "python_stdlib.zip",
  createPyodideModule: restoredRuntime,
  _loadSnapshot: statics.then(({ header }) => header),
});

export async function loadPyodide({ stderr } = {}) {
  const [pyodide] = await Promise.all([loading, compiled]);
  pyodide.setStderr({ batched: stderr ?? console.error });
  pyodide.pyimport("random").seed(); // The snapshot holds the generator's state.
  return pyodide;
}
