import { concatBytes } from "@noble/hashes/utils.js";
import { NO_BYTES } from "../../base/bytes.ts";
import type { Storage } from "../../base/platform.ts";
import { checkFileName } from "../../platform/file-name.ts";
import type { Cpu } from "./cpu.ts";

/** One data folder in memory. The files outlive the process that `cpu` runs. */
export function memoryStorage(files: Map<string, Uint8Array>, cpu: Cpu): Storage {
  const perform = <T>(name: string, work: () => T): Promise<T> =>
    cpu.perform(() => {
      checkFileName(name);
      return work();
    });
  const namesIn = (prefix: string): string[] => {
    const paths = [...files.keys()].filter((path) => path.startsWith(prefix));
    return [...new Set(paths.map((path) => path.slice(prefix.length).split("/")[0]!))].sort();
  };
  return {
    read: (name) => perform(name, () => files.get(name)?.slice()),
    write: (name, bytes) => perform(name, () => void files.set(name, new Uint8Array(bytes))),
    append: (name, bytes) => perform(name, () => void files.set(name, concatBytes(files.get(name) ?? NO_BYTES, bytes))),
    list: (folder) => (folder === "" ? cpu.perform(() => namesIn("")) : perform(folder, () => namesIn(`${folder}/`))),
    remove: (name) =>
      perform(name, () => {
        for (const path of files.keys()) if (path === name || path.startsWith(`${name}/`)) files.delete(path);
      }),
  };
}
