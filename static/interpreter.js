// Pyodide, restored from the memory snapshot. PyScript takes this module as its interpreter, and so does the worker.
import { loadPyodide as load } from "./vendor/pyodide/pyodide.mjs";
export { version } from "./vendor/pyodide/pyodide.mjs";

export const read = async (path) => (await fetch(path)).arrayBuffer();

// The file leaves out two long runs of zeros, and begins as a difference from fresh memory; see snapshot.py.
let length, gapStart, gapEnd, memoryStart;
const snapshot = read("snapshot.bin").then((file) => {
  [length, gapStart, gapEnd, , memoryStart] = new Uint32Array(file, 0, 5);
  const memory = new Uint8Array(length);
  memory.set(new Uint8Array(file, 12, gapStart));
  memory.set(new Uint8Array(file, 12 + gapStart), gapEnd);
  return memory;
});
// Only the page compiles the runtime. The worker gets it as its first message.
export const compiled = self.document
  ? WebAssembly.compileStreaming(fetch("vendor/pyodide/pyodide.asm.wasm"))
  : new Promise((resolve) => addEventListener("message", ({ data }) => resolve(data), { once: true }));

// Left alone, Pyodide compiles only once it has the snapshot, hangs if that fails, and makes no room for a large one.
WebAssembly.instantiateStreaming = async (_, imports) => {
  const instance = await WebAssembly.instantiate(await compiled, imports);
  const { memory } = instance.exports;
  memory.grow(Math.max(0, Math.ceil(((await snapshot).byteLength - memory.buffer.byteLength) / 65536)));
  const [fresh, saved] = [new Int32Array(memory.buffer), new Int32Array((await snapshot).buffer, memoryStart)];
  for (let at = 0, end = (gapStart - memoryStart) >> 2; at < end; at++) saved[at] ^= fresh[at];
  return { instance, module: await compiled };
};
const loading = load({ indexURL: "vendor/pyodide/", stdLibURL: "python_stdlib.zip", _loadSnapshot: snapshot });

export async function loadPyodide({ stderr } = {}) {
  const [pyodide] = await Promise.all([loading, compiled]);
  pyodide.setStderr({ batched: stderr ?? console.error });
  pyodide.pyimport("random").seed(); // The snapshot holds the generator's state.
  return pyodide;
}
