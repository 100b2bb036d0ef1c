import { LockstrideError, messageOf } from "../base/errors.ts";
import type { Log } from "../platform/node/log.ts";
import { type FoundMatch, MatchFolder } from "./match-folder.ts";

/** Without `found`, the folder is only to be cleared away. */
export interface Leftover {
  readonly folder: MatchFolder;
  readonly found: FoundMatch | undefined;
}

/** What an earlier process left in a data folder. It changes nothing there. */
export async function findMatches(dataDir: string, game: string, log: Log): Promise<Leftover[]> {
  const leftovers: Leftover[] = [];
  for (const folder of await MatchFolder.list(dataDir)) {
    try {
      const found = await folder.read();
      leftovers.push({ folder, found });
      if (found?.damagedLines) {
        log.warn(
          `The record in ${folder.path} has ${found.damagedLines} damaged lines. It may miss how a player left.`,
        );
      }
    } catch (error) {
      log.error(`The match in ${folder.path} cannot go on, and is left as it is. ${messageOf(error)}`);
    }
  }
  const other = leftovers.find(({ found }) => found && found.record.game !== game)?.found?.record.game;
  if (other === undefined) return leftovers;
  const fix = "Give this fleet a folder of its own.";
  throw new LockstrideError("incompatible", `${dataDir} has running matches of the game ${other}. ${fix}`);
}
