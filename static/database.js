// IndexedDB for store/indexeddb.py. Each call carries a whole batch, because a crossing costs more than a request.
let connection;
const result = (request) =>
  new Promise((resolve, reject) =>
    Object.assign(request, {
      onsuccess: () => resolve(request.result),
      onerror: () => reject(request.error),
    }),
  );
const table = (name) => connection.transaction(name).objectStore(name);
const index = () => table("runs").index("entries");
const between = (after, before) => IDBKeyRange.bound(after, before, true, true);

function packed(rows) {
  const values = rows.map((row) => row && new Uint8Array(row.value?.buffer ?? 0));
  const bytes = new Uint8Array(values.reduce((size, value) => size + (value?.length ?? 0), 0));
  values.reduce((offset, value) => (value ? (bytes.set(value, offset), offset + value.length) : offset), 0);
  return { bytes, sizes: JSON.stringify(values.map((value) => value?.length)) };
}

// As store/sketches.py reads it.
function sketch(text, size) {
  const bits = new Uint8Array(size),
    shift = Math.clz32(size) - 2;
  for (let at = 0, gram = 0; at < text.length; at++) {
    const bit = Math.imul((gram = (gram << 8) | text[at]), 0x9e3779b1) >>> shift;
    bits[bit >> 3] |= 1 << (bit & 7);
  }
  return bits;
}

export const database = {
  async open(name, upgradesJson, onLettingGo) {
    const upgrades = JSON.parse(upgradesJson);
    const letGo = onLettingGo.copy();
    const request = indexedDB.open(name, upgrades.length);
    request.onupgradeneeded = ({ oldVersion }) => {
      for (const [tableName, indexed] of upgrades.slice(oldVersion).flat()) {
        const created = request.result.createObjectStore(tableName);
        if (indexed) created.createIndex("entries", "entries", { multiEntry: true });
      }
    };
    connection = await result(request);
    connection.onversionchange = () => (connection.close(), letGo());
  },

  async get(name, keysJson) {
    const source = table(name);
    const requests = JSON.parse(keysJson).map((key) => source.get(key));
    await new Promise((oncomplete, reject) =>
      Object.assign(source.transaction, { oncomplete, onabort: () => reject(source.transaction.error) }),
    );
    return packed(requests.map((request) => request.result));
  },

  async rows(name, after, before, limit) {
    const source = table(name);
    const [keys, rows] = await Promise.all(
      [source.getAllKeys(between(after, before), limit), source.getAll(between(after, before), limit)].map(result),
    );
    return { ...packed(rows), names: JSON.stringify(keys) };
  },

  keys: async (name, after, before, limit) =>
    JSON.stringify(await result(table(name).getAllKeys(between(after, before), limit))),

  async find(rangesJson) {
    const source = index();
    const pages = JSON.parse(rangesJson).map(([after, before, limit]) =>
      result(source.getAllKeys(between(after, before), limit)),
    );
    return JSON.stringify(await Promise.all(pages));
  },

  count: (after, before) => result(after ? index().count(between(after, before)) : table("runs").count()),

  async branches(prefix, end, limit) {
    const request = index().openKeyCursor(between(prefix, prefix + end));
    const found = [];
    for (
      let cursor;
      found.length < limit && (cursor = await result(request));
      cursor.continue(`${prefix}${found.at(-1)}\t${end}`)
    ) {
      found.push(cursor.key.slice(prefix.length).split("\t")[0]);
    }
    return JSON.stringify(found);
  },

  write: (changesJson, values) =>
    new Promise((oncomplete, reject) => {
      const transaction = connection.transaction(connection.objectStoreNames, "readwrite");
      Object.assign(transaction, { oncomplete: () => oncomplete(), onabort: () => reject(transaction.error) });
      const buffer = values.getBuffer();
      try {
        let offset = 0;
        for (const [name, key, sizeOrEnd, entries, sketchSize] of JSON.parse(changesJson)) {
          const target = transaction.objectStore(name);
          if (sketchSize)
            transaction
              .objectStore("sketches")
              .put({ value: sketch(buffer.data.subarray(offset, offset + sizeOrEnd), sketchSize) }, key);
          if (entries) target.put({ value: buffer.data.slice(offset, (offset += sizeOrEnd)), entries }, key);
          else target.delete(IDBKeyRange.bound(key, sizeOrEnd));
        }
        transaction.commit();
      } catch (error) {
        transaction.abort();
        reject(error);
      } finally {
        buffer.release();
      }
    }),

  lock: (name) =>
    new Promise((granted) => navigator.locks.request(name, () => new Promise((release) => granted({ release })))),
};
