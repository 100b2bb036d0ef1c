// Keeps the invite codes of a coordinator without Redis across a restart.

import type { Storage } from "../base/platform.ts";
import { isRecord } from "../game/field-spec.ts";
import type { Log } from "../platform/node/log.ts";
import type { CodeRecord, Vacant } from "./store.ts";

const FILE_NAME = "invite-codes.json";
const FORMAT_VERSION = 1;
const VACANT_STATES: readonly unknown[] = ["released", "dropped", "restored"] satisfies Vacant["state"][];

/** For a coordinator that has stopped, whose records are all vacant. */
export function saveRecords(storage: Storage, records: CodeRecord[]): Promise<void> {
  return storage.write(FILE_NAME, Buffer.from(JSON.stringify({ version: FORMAT_VERSION, records })), { secret: true });
}

/** Empties the file, since after a crash its old records would refuse a code's rightful successor. */
export async function takeRecords(storage: Storage, now: number, log: Log): Promise<CodeRecord[]> {
  const bytes = await storage.read(FILE_NAME);
  const records = bytes ? parse(Buffer.from(bytes).toString()) : [];
  if (!records) log.warn(`${FILE_NAME} is damaged or from another version. Hosts will claim their codes anew.`);
  await saveRecords(storage, []);
  return (records ?? []).map((record) =>
    record.tenure.state === "restored" ? { ...record, tenure: { state: "restored", since: now } } : record,
  );
}

function parse(text: string): CodeRecord[] | undefined {
  try {
    const { version, records } = JSON.parse(text);
    return version === FORMAT_VERSION && records.every(isVacantRecord) ? records : undefined;
  } catch {
    return undefined;
  }
}

function isVacantRecord({ code, matchId, holder, seats, tenure }: Record<string, unknown>): boolean {
  if (!Array.isArray(seats) || !isRecord(tenure)) return false;
  const hasTexts = [code, matchId, holder, ...seats].every((text) => typeof text === "string");
  return hasTexts && VACANT_STATES.includes(tenure.state) && Number.isFinite(tenure.since);
}
