import type { Random } from "../../../src/game/types.ts";
import { fileTargets } from "./files.ts";
import { routeTargets } from "./routes.ts";
import { openScene } from "./scene.ts";
import { socketTargets } from "./sockets.ts";

export interface Tally {
  readonly name: string;
  readonly count: number;
  readonly taken: number;
}

/**
 * Gives each target as many inputs as `countOf` says for its share. Throws
 * for a status of 5xx, an error in a log, a foreign exception, or a service that has stopped working.
 */
export async function fuzzServers(
  random: Random,
  countOf: (share: number, shares: number) => number,
  onInput = () => {},
): Promise<Tally[]> {
  const scene = await openScene();
  try {
    const files = await fileTargets(scene, random);
    const { targets: routes, ...signedIn } = await routeTargets(scene, random);
    const targets = [...routes, ...(await socketTargets(scene, random, signedIn)), ...files];
    const shares = targets.reduce((sum, { share }) => sum + share, 0);
    const tallies = [];
    for (const { name, share, next } of targets) {
      const count = countOf(share, shares);
      let taken = 0;
      try {
        for (let index = 0; index < count; index++) {
          if (await next()) taken++;
          if (scene.errors.length > 0) throw new Error("A server has logged an error.");
          onInput();
          // The running match needs its turns.
          await new Promise(setImmediate);
        }
      } catch (cause) {
        throw new Error([`${name} failed.`, ...scene.errors].join("\n"), { cause });
      }
      tallies.push({ name, count, taken });
    }
    await scene.checkService();
    if (scene.errors.length > 0) throw new Error(scene.errors.join("\n"));
    return tallies;
  } finally {
    await scene.close();
  }
}
