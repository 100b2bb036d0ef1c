// What is left to do once a match has ended. After a crash, the next start does all of it again.

import { messageOf } from "../base/errors.ts";
import type { Log } from "../platform/node/log.ts";
import type { MatchFolder, MatchRecord } from "./match-folder.ts";
import type { ReplayArchive } from "./replay-archive.ts";
import type { KeptResult } from "./result.ts";
import type { Results } from "./results.ts";

export interface HandOverDeps {
  readonly results: Results;
  readonly archive: ReplayArchive | undefined;
  readonly log: Log;
  replayUrlOf(name: string): string;
}

/** The record goes before the result is sent, so that no restart can play on in a match that has been reported. */
export async function handOver(
  deps: HandOverDeps,
  record: MatchRecord,
  folder: MatchFolder | undefined,
  kept: KeptResult | undefined,
): Promise<void> {
  const { log, results } = deps;
  if (kept) {
    const replay = folder ? await keepReplay(deps, record, folder) : null;
    await results.add({ ...kept, data: { ...kept.data, replay } });
  }
  await folder?.removeRecord().catch((error) => log.error(`Its record cannot be removed (${messageOf(error)}).`));
  results.send(record.holder);
}

export async function clearFolder({ archive, log }: HandOverDeps, folder: MatchFolder): Promise<void> {
  try {
    await archive!.takeDesyncReports(folder.id, folder.path);
    await folder.remove();
  } catch (error) {
    log.warn(`${folder.path} cannot be cleared away (${messageOf(error)}).`);
  }
}

async function keepReplay(deps: HandOverDeps, record: MatchRecord, folder: MatchFolder): Promise<string | null> {
  const name = `${record.holder}-${record.replayToken}.replay`;
  try {
    return (await deps.archive!.add(name, await folder.replayPaths())) ? deps.replayUrlOf(name) : null;
  } catch (error) {
    deps.log.error(`The replay cannot be kept (${messageOf(error)}).`);
    return null;
  }
}
