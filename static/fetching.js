// Asks for the large files of the interpreter. It imports nothing, so that they are on their way while scripts load.
export const read = async (path) => (await fetch(path)).arrayBuffer();

// Only the page compiles the runtime. The worker gets it as its first message.
export const compiled = self.document
  ? WebAssembly.compileStreaming(fetch("vendor/pyodide/pyodide.asm.wasm"))
  : new Promise((resolve) => addEventListener("message", ({ data }) => resolve(data), { once: true }));

// The two parts of the memory snapshot, as packaging/snapshot.py lays them out.
export const heap = fetch("snapshot.bin");
export const statics = read("statics.bin").then((file) => {
  const [headerSize, dataStart, heapStart, heapEnd] = new Uint32Array(file, 0, 4);
  const [header, data] = [new Uint8Array(file, 16, headerSize), new Uint8Array(file, 16 + headerSize)];
  return { header, data, dataStart, heapStart, heapEnd };
});
