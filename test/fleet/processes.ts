// Coordinators and fleets as real processes.

import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { ON_LOOPBACK, start } from "../cli/processes.ts";
import { type Bundle, bundle } from "../processes/bundle.ts";
import { FLEET_SECRET } from "./rig.ts";

export const COORDINATOR_SECRET = "a secret for the tests";
const QUEUES = { solo: { players: 1 }, duel: { players: 2 }, three: { players: 3 } };

/** Call at the top of a file. */
export function commands() {
  let program: Bundle;
  let rules: Bundle;
  const beside = (name: string): string => join(dirname(rules.path), name);
  beforeAll(async () => {
    const of = (name: string) => bundle({ entryPoints: [`test/fleet/${name}.ts`] });
    [program, rules] = await Promise.all([of("commands"), of("game")]);
    writeFileSync(beside("second.mjs"), 'import { contest } from "./main.mjs"; export default contest("2");');
    writeFileSync(beside("queues.json"), JSON.stringify(QUEUES));
  });
  afterAll(() => {
    for (const each of [program, rules]) each.remove();
  });

  async function run(words: string[], env: object) {
    const child = start(process.execPath, [program.path, ...words, ...ON_LOOPBACK], undefined, env);
    const address = await child.address();
    return { ...child, url: `http://${address}`, port: Number(address.split(":")[1]) };
  }

  return {
    coordinatorProcess: (flags: string[] = [], port = 0) =>
      run(["coordinator", "--port", `${port}`, "--secret", COORDINATOR_SECRET, ...flags], {}),
    /** Its required flags come from the environment. */
    fleetProcess(url: string, flags: string[] = [], { port = 0, isSecondVersion = false, env = {} } = {}) {
      const game = isSecondVersion ? beside("second.mjs") : rules.path;
      const required = { LOCKSTRIDE_COORDINATOR: url, LOCKSTRIDE_FLEET_SECRET: FLEET_SECRET };
      const words = ["fleet", game, "--port", `${port}`, "--queues", beside("queues.json"), ...flags];
      return run(words, { ...required, ...env });
    },
  };
}
