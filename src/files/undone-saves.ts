import type { Storage } from "../base/platform.ts";

const FOLDER = "undone";
const FILE_NAME = /^\d{8}\.save$/;
const MOST_FILES = 100;

/** Keeps the game of a timeline that lost. The oldest goes once there are too many. */
export async function keepUndoneSave(storage: Storage, save: Uint8Array): Promise<void> {
  const names = (await storage.list(FOLDER)).filter((name) => FILE_NAME.test(name));
  const number = String(Number.parseInt(names.at(-1) ?? "0", 10) + 1).padStart(8, "0");
  await storage.write(`${FOLDER}/${number}.save`, save);
  for (const name of names.slice(0, 1 - MOST_FILES)) await storage.remove(`${FOLDER}/${name}`);
}
