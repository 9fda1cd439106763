// Pyodide, restored from the memory snapshot. PyScript takes this module as its interpreter, and so does the worker.
import { loadPyodide as load } from "./vendor/pyodide/pyodide.mjs";
export { version } from "./vendor/pyodide/pyodide.mjs";

export const read = async (path) => (await fetch(path)).arrayBuffer();

const snapshot = read("snapshot.bin");
const compiled = WebAssembly.compileStreaming(fetch("vendor/pyodide/pyodide.asm.wasm"));

// Left alone, Pyodide compiles only once it has the snapshot, hangs if that fails, and makes no room for a large one.
WebAssembly.instantiateStreaming = async (_, imports) => {
  const instance = await WebAssembly.instantiate(await compiled, imports);
  const { memory } = instance.exports;
  memory.grow(Math.max(0, Math.ceil(((await snapshot).byteLength - memory.buffer.byteLength) / 65536)));
  return { instance, module: await compiled };
};
const loading = load({ indexURL: "vendor/pyodide/", stdLibURL: "python_stdlib.zip", _loadSnapshot: snapshot });

export async function loadPyodide({ stderr } = {}) {
  const [pyodide] = await Promise.all([loading, compiled]);
  pyodide.setStderr({ batched: stderr ?? console.error });
  pyodide.pyimport("random").seed(); // The snapshot holds the generator's state.
  return pyodide;
}
