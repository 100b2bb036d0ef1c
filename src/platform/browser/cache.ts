import type { Cache, Platform } from "../../base/platform.ts";
import { ContentCache } from "../../lockstep/follower/content-cache.ts";

const DATABASE = "lockstride-cache";
const DATABASE_VERSION = 1;
const STORE = "files";

/** IndexedDB, which pages on plain HTTP have too, unlike the Cache API. */
const browserCache: Cache = {
  async read(name) {
    const value: unknown = await transact("readonly", (store) => store.get(name));
    return value instanceof Uint8Array ? value : undefined;
  },
  write: (name, bytes) => transact("readwrite", (store) => store.put(bytes, name)).then(() => {}),
  async list(folder) {
    const range = IDBKeyRange.bound(`${folder}/`, `${folder}/\uffff`);
    const names = await transact("readonly", (store) => store.getAllKeys(range));
    return names.map((name) => String(name).slice(folder.length + 1));
  },
  remove: (name) => transact("readwrite", (store) => store.delete(name)),
};

export function openBrowserCache(platform: Platform): ContentCache {
  return new ContentCache(platform, browserCache);
}

/** A connection for each call, so that none stands in the way of another tab, or of clearing the site's data. */
async function transact<T>(mode: IDBTransactionMode, ask: (store: IDBObjectStore) => IDBRequest<T>): Promise<T> {
  const database = await new Promise<IDBDatabase>((resolve, reject) => {
    const opening = indexedDB.open(DATABASE, DATABASE_VERSION);
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
    opening.onsuccess = () => resolve(opening.result);
    opening.onerror = () => reject(opening.error);
  });
  try {
    return await new Promise<T>((resolve, reject) => {
      const transaction = database.transaction(STORE, mode);
      const request = ask(transaction.objectStore(STORE));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
    });
  } finally {
    database.close();
  }
}
