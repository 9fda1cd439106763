// Files and folders for tab/importing and tab/following. A node is a handle in Chrome, and an entry in Firefox.
import { completion, result } from "./database.js";

const isHandle = (node) => Boolean(node.kind);
const isFolder = (node) => node.isDirectory ?? node.kind === "directory";

async function childrenOf(node) {
  if (isHandle(node)) return Array.fromAsync(node.values());
  const reader = node.createReader();
  const entries = [];
  while (true) {
    const page = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!page.length) return entries;
    entries.push(...page);
  }
}

function fileOf(node, parent) {
  if (isHandle(node)) return node.getFile();
  // An entry keeps the size that its file had when it was listed, so its folder is asked for a new one.
  return new Promise((resolve, reject) =>
    parent.getFile(node.name, {}, (entry) => entry.file(resolve, reject), reject),
  );
}

export const folders = {
  chosen: (input) => [...input.files].map((file) => ({ path: file.webkitRelativePath || file.name, file })),

  async dropped({ items }) {
    // The items are gone after the first await, so all are asked for at once.
    const given = [...items]
      .filter((item) => item.kind === "file")
      .map((item) => [item.webkitGetAsEntry(), item.getAsFileSystemHandle?.(), item.getAsFile()]);
    const found = { files: [], roots: [] };
    for (const [entry, handle, file] of given) {
      if (entry?.isDirectory) found.roots.push((await handle) ?? entry);
      else found.files.push({ path: file.name, file, handle: await handle });
    }
    return found;
  },

  open(root) {
    const nodes = new Map([[root.name, [root]]]); // by path, each with its parent
    const files = new Map(); // by path; one that could not be read has the error in place of its `file`
    const notices = [];
    const note = (changes) => notices.push(...changes.map((each) => [each.type, each.relativePathComponents]));

    async function look(path) {
      try {
        const [node, parent] = nodes.get(path);
        if (isFolder(node)) {
          const children = await childrenOf(node);
          for (const child of children) nodes.set(`${path}/${child.name}`, [child, node]);
          return { names: children.map((child) => child.name) };
        }
        const file = await fileOf(node, parent);
        files.set(path, { path, file, handle: isHandle(node) ? node : undefined });
        return { size: file.size, modified: file.lastModified };
      } catch (error) {
        files.set(path, { path, file: String(error) });
        return { error: String(error) };
      }
    }

    return {
      observer: isHandle(root) ? new FileSystemObserver(note) : undefined,
      lookAt: async (pathsJson) => JSON.stringify(await Promise.all(JSON.parse(pathsJson).map(look))),
      notices: () => JSON.stringify(notices.splice(0)),
      files: (pathsJson) => JSON.parse(pathsJson).map((path) => files.get(path)),
    };
  },

  // Calls one method of the table of followed folders, which is no part of the database of runs.
  async remembered(method, ...values) {
    const opening = indexedDB.open("runtree-following");
    opening.onupgradeneeded = () => opening.result.createObjectStore("folders");
    const connection = await result(opening);
    const table = connection.transaction("folders", "readwrite").objectStore("folders");
    const request = table[method](...values);
    connection.close();
    await completion(request.transaction);
    return request.result;
  },
};
