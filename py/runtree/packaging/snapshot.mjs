// Runs a script in Pyodide and saves the interpreter's memory. snapshot.py prepares the working folder.
import crypto from "node:crypto";
import fs from "node:fs";
import { pathToFileURL } from "node:url";

// Whatever Python reads from the machine ends up in its memory, and equal sources must give equal bytes.
process.env.TZ = "UTC";
Date.now = performance.now = () => 0;
crypto.randomFillSync = globalThis.crypto.getRandomValues = (view) => view.fill(0);

// Node would print the failing line of Pyodide first, which is a megabyte long.
process.on("uncaughtException", (error) => {
  console.error(error.message);
  process.exit(1);
});

const FRESH_BYTES = 2 ** 23; // more than the runtime's static data
const [runtime, base] = process.argv.slice(2);
const _loadSnapshot = base && fs.readFileSync(base);

// Pyodide makes no room for a snapshot that is larger than its initial memory.
const { instantiate } = WebAssembly;
WebAssembly.instantiate = async (...sources) => {
  const result = await instantiate(...sources);
  const memory = result.instance?.exports.memory;
  if (memory) fs.writeFileSync("fresh.bin", new Uint8Array(memory.buffer, 0, FRESH_BYTES));
  if (memory && base) memory.grow(Math.max(0, Math.floor((_loadSnapshot.length - memory.buffer.byteLength) / 65536)));
  return result;
};

const { loadPyodide } = await import(pathToFileURL(`${runtime}/pyodide.mjs`));
// Docstrings and the columns of tracebacks would only make the snapshot larger.
const env = { LANG: "C.UTF-8", PYTHONOPTIMIZE: "2", PYTHONNODEBUGRANGES: "1" };
const stdLibURL = "python_stdlib.zip";
const pyodide = await loadPyodide({ _makeSnapshot: true, _loadSnapshot, _sysExecutable: "python", env, stdLibURL });
for (const [name, content] of Object.entries(JSON.parse(fs.readFileSync("site.json")))) {
  const path = `${pyodide._api.sitePackages}/${name}`;
  pyodide.FS.mkdirTree(pyodide.PATH.dirname(path));
  pyodide.FS.writeFile(path, Buffer.from(content, "base64"));
}
pyodide.runPython(fs.readFileSync("script.py", "utf8"));

// Freed memory still holds what the compiler left in it, which packs badly. Taking it all, and giving it back, clears it.
const heap = pyodide._module;
const end = heap.HEAPU8.findLastIndex(Boolean);
const taken = [];
for (const size of [4096, 512, 128, 64, 32]) {
  do {
    taken.push(heap._malloc(size));
    heap.HEAPU8.fill(0, taken.at(-1), taken.at(-1) + size);
  } while (taken.at(-1) < end);
}
taken.forEach((address) => heap._free(address));
fs.writeFileSync("snapshot.bin", pyodide.makeMemorySnapshot());
