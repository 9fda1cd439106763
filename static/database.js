// IndexedDB for store/indexeddb.py. Each call carries a whole batch, because a crossing costs more than a request.
let connection;
export const result = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
export const completion = (transaction) =>
  new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve();
    transaction.onabort = () => reject(transaction.error);
  });
const table = (name) => connection.transaction(name).objectStore(name);
const index = () => table("runs").index("entries");
const between = (after, before) => IDBKeyRange.bound(after, before, true, true);

// The rows' values as one array of bytes, with the size of each. An absent row has none.
function packed(rows) {
  const values = rows.map((row) => row && new Uint8Array(row.value?.buffer ?? 0));
  const bytes = new Uint8Array(values.reduce((size, value) => size + (value?.length ?? 0), 0));
  let offset = 0;
  for (const value of values.filter(Boolean)) {
    bytes.set(value, offset);
    offset += value.length;
  }
  return { bytes, sizes: JSON.stringify(values.map((value) => value?.length)) };
}

// Fills a bitmap with the text's four-byte sequences, as store/sketches.py reads it.
function sketch(text, bits) {
  const shift = Math.clz32(bits.length) - 2;
  for (let at = 0, gram = 0; at < text.length; at++) {
    gram = (gram << 8) | text[at];
    const bit = Math.imul(gram, 0x9e3779b1) >>> shift;
    bits[bit >> 3] |= 1 << (bit & 7);
  }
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
    connection.onversionchange = () => {
      connection.close();
      letGo();
    };
  },

  async get(name, keysJson) {
    const source = table(name);
    const requests = JSON.parse(keysJson).map((key) => source.get(key));
    await completion(source.transaction);
    return packed(requests.map((request) => request.result));
  },

  async rows(name, after, before, limit) {
    const source = table(name);
    const range = between(after, before);
    const [keys, rows] = await Promise.all([source.getAllKeys(range, limit), source.getAll(range, limit)].map(result));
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
    while (found.length < limit) {
      const cursor = await result(request);
      if (!cursor) break;
      const [branch] = cursor.key.slice(prefix.length).split("\t");
      found.push(branch);
      cursor.continue(`${prefix}${branch}\t${end}`);
    }
    return JSON.stringify(found);
  },

  async write(changesJson, values) {
    const transaction = connection.transaction(connection.objectStoreNames, "readwrite");
    const buffer = values.getBuffer();
    try {
      let offset = 0;
      // A change with no entries deletes from its key to an end. Any other puts the next so many bytes.
      for (const [name, key, sizeOrEnd, entries] of JSON.parse(changesJson)) {
        const target = transaction.objectStore(name);
        if (!entries) {
          target.delete(IDBKeyRange.bound(key, sizeOrEnd));
          continue;
        }
        const value = buffer.data.slice(offset, offset + sizeOrEnd);
        offset += sizeOrEnd;
        target.put({ value, entries }, key);
      }
      transaction.commit();
    } catch (error) {
      transaction.abort();
      throw error;
    } finally {
      buffer.release();
    }
    await completion(transaction);
  },

  // The texts are joined, and so are their bitmaps. A measure is the length of a text and the size of its bitmap.
  sketch(texts, measuresJson) {
    const measures = JSON.parse(measuresJson);
    const bitmaps = new Uint8Array(measures.reduce((sum, [, size]) => sum + size, 0));
    const buffer = texts.getBuffer();
    let [from, to] = [0, 0];
    for (const [length, size] of measures) {
      sketch(buffer.data.subarray(from, (from += length)), bitmaps.subarray(to, (to += size)));
    }
    buffer.release();
    return bitmaps;
  },

  // Resolves once the lock is granted, which is then held until `release` is called.
  lock: (name) =>
    new Promise((granted) => navigator.locks.request(name, () => new Promise((release) => granted({ release })))),
};
