// Files and folders for tab/importing.py and tab/following/rounds.py. A node is a handle in Chrome, and an entry in Firefox.
const promised = (call) => new Promise(call);
const isFolder = (node) => node.isDirectory ?? node.kind === "directory";

async function childrenOf(node) {
  if (node.kind) return Array.fromAsync(node.values());
  const [reader, entries] = [node.createReader(), []];
  for (let page; (page = await promised((...ends) => reader.readEntries(...ends))).length;) entries.push(...page);
  return entries;
}

// An entry keeps the size that its file had when it was listed, so its folder is asked for a new one.
const fileOf = async (node, parent) =>
  node.kind
    ? node.getFile()
    : promised((ok, fail) => parent.getFile(node.name, {}, (entry) => entry.file(ok, fail), fail));

export const folders = {
  chosen: (input) => [...input.files].map((file) => ({ path: file.webkitRelativePath || file.name, file })),

  async dropped({ items }) {
    const given = [...items]
      .filter((item) => item.kind === "file")
      .map((item) => ({
        entry: item.webkitGetAsEntry(),
        handle: item.getAsFileSystemHandle?.(),
        file: item.getAsFile(),
      }));
    const [files, roots] = [[], []];
    for (const { entry, handle, file } of given) {
      if (entry?.isDirectory) roots.push((await handle) ?? entry);
      else files.push({ path: file.name, file, handle: await handle });
    }
    return { files, roots };
  },

  open(root) {
    const [nodes, files, notices] = [new Map([[root.name, [root]]]), new Map(), []];
    const observer =
      root.kind &&
      new FileSystemObserver((all) => notices.push(...all.map((each) => [each.type, each.relativePathComponents])));
    async function look(path) {
      const [node, parent] = nodes.get(path);
      if (isFolder(node))
        return {
          names: (await childrenOf(node)).map(
            (child) => (nodes.set(`${path}/${child.name}`, [child, node]), child.name),
          ),
        };
      const file = await fileOf(node, parent);
      files.set(path, { path, file, handle: node.kind && node });
      return { size: file.size, modified: file.lastModified };
    }
    const lookOrTell = (path) =>
      look(path).catch((error) => (files.set(path, { path, file: String(error) }), { error: String(error) }));
    const lookAt = async (pathsJson) => JSON.stringify(await Promise.all(JSON.parse(pathsJson).map(lookOrTell)));
    return {
      observer,
      lookAt,
      notices: () => JSON.stringify(notices.splice(0)),
      files: (pathsJson) => JSON.parse(pathsJson).map((path) => files.get(path)),
    };
  },

  // Calls one method of the table of followed folders, which is no part of the database of runs.
  remembered: (method, ...values) =>
    promised((resolve, reject) =>
      Object.assign(indexedDB.open("runtree-following"), {
        onupgradeneeded: ({ target }) => target.result.createObjectStore("folders"),
        onerror: ({ target }) => reject(target.error),
        onsuccess: ({ target: { result: connection } }) => {
          const request = connection
            .transaction("folders", "readwrite")
            .objectStore("folders")
            [method](...values);
          Object.assign(request.transaction, {
            oncomplete: () => resolve(request.result),
            onabort: ({ target }) => reject(target.error),
          });
          connection.close();
        },
      }),
    ),
};
