import { existsSync, realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { LockstrideError } from "../../base/errors.ts";

const SETTINGS = "server-settings.json";

export interface Folders {
  readonly dataDir?: string | undefined;
  readonly serverSettings?: string | undefined;
  readonly ephemeral?: boolean | undefined;
}

/** The settings file that was named, else the data folder's if it has one. */
export function findSettings({ dataDir, serverSettings }: Folders): string | undefined {
  if (serverSettings !== undefined) return resolve(serverSettings);
  const path = dataDir === undefined ? undefined : resolve(dataDir, SETTINGS);
  return path && existsSync(path) ? path : undefined;
}

/** Where a file that the server writes is, or will be: in the data folder, else beside the settings. */
export function findFile(name: string, { dataDir, serverSettings, ephemeral }: Folders): string | undefined {
  const folders = [dataDir, serverSettings && dirname(serverSettings)].filter((folder) => folder !== undefined);
  const paths = folders.map((folder) => resolve(folder, name));
  const found = paths.filter((path) => existsSync(path));
  if (new Set(found.map((path) => realpathSync(path))).size > 1) {
    throw new LockstrideError(
      "bad-file",
      `Both ${found.join(" and ")} exist. Merge them into one, and remove the other.`,
    );
  }
  return found[0] ?? (ephemeral ? undefined : paths[0]);
}
