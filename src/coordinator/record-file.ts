// Keeps the invite codes of a coordinator without Redis across a restart.

import type { Storage } from "../base/platform.ts";
import { isRecord } from "../game/field-spec.ts";
import type { Log } from "../platform/node/log.ts";
import type { MemoryStore } from "./memory-store.ts";
import type { CodeRecord, Vacant } from "./store.ts";

const FILE_NAME = "invite-codes.json";
const FORMAT_VERSION = 1;
const VACANT_STATES: readonly unknown[] = ["released", "dropped", "restored", "reserved"] satisfies Vacant["state"][];

/** For a coordinator that has stopped, whose records are all vacant. */
export function saveRecords(storage: Storage, records: CodeRecord[], isRunning?: true): Promise<void> {
  const text = JSON.stringify({ version: FORMAT_VERSION, records, isRunning });
  return storage.write(FILE_NAME, Buffer.from(text), { secret: true });
}

/** Fills the store, and empties the file, since after a crash its old records would refuse a code's rightful successor. */
export async function takeRecords(storage: Storage, store: MemoryStore, now: number, log: Log): Promise<void> {
  const bytes = await storage.read(FILE_NAME);
  const kept = bytes ? parse(Buffer.from(bytes).toString()) : { records: [] };
  if (!kept) log.warn(`${FILE_NAME} is damaged or from another version. Hosts will claim their codes anew.`);
  await saveRecords(storage, [], true);
  // After a crash, the hosts of running matches are on their way back.
  store.hasForgotten = kept?.isRunning === true;
  for (const record of kept?.records ?? []) {
    const isRestored = record.tenure.state === "restored";
    await store.replace(undefined, isRestored ? { ...record, tenure: { state: "restored", since: now } } : record);
  }
}

function parse(text: string): { records: CodeRecord[]; isRunning?: unknown } | undefined {
  try {
    const kept = JSON.parse(text);
    return kept.version === FORMAT_VERSION && kept.records.every(isVacantRecord) ? kept : undefined;
  } catch {
    return undefined;
  }
}

function isVacantRecord({ code, matchId, holder, seats, tenure }: Record<string, unknown>): boolean {
  if (!Array.isArray(seats) || !isRecord(tenure)) return false;
  const hasTexts = [code, matchId, holder, ...seats].every((text) => typeof text === "string");
  return hasTexts && VACANT_STATES.includes(tenure.state) && Number.isFinite(tenure.since);
}
