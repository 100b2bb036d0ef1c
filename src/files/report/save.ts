import { utf8ToBytes } from "@noble/hashes/utils.js";
import type { Storage } from "../../base/platform.ts";
import { tickInFileName } from "./file.ts";
import type { DesyncReport } from "./read.ts";

const FOLDER = "desyncs";
/** The kept reports' ticks, oldest first. Ticks start again in each match, so names alone do not give that order. */
const INDEX = `${FOLDER}/index`;
const MOST_REPORTS = 10;

/** Writes a report's files, and removes those of the oldest reports and of an earlier one with the same tick. */
export async function saveReport(storage: Storage, report: DesyncReport): Promise<void> {
  const tick = String(report.tick);
  const listed = new TextDecoder().decode(await storage.read(INDEX)).match(/\d+/g) ?? [];
  const earlier = listed.filter((other) => other !== tick).slice(1 - MOST_REPORTS);
  for (const name of await storage.list(FOLDER)) {
    const other = tickInFileName(name);
    if (other !== undefined && !earlier.includes(other)) await storage.remove(`${FOLDER}/${name}`);
  }
  await storage.write(INDEX, utf8ToBytes(`${[...earlier, tick].join("\n")}\n`));
  for (const { name, bytes } of report.files) await storage.write(`${FOLDER}/${name}`, bytes);
}
