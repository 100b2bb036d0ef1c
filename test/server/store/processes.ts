import { fileURLToPath } from "node:url";
import { afterAll, beforeAll } from "vitest";
import { start } from "../../cli/processes.ts";
import { type Bundle, bundle } from "../../processes/bundle.ts";

/** Gives a function that starts program.ts, behind the words of `wrapper` if there are any. */
export function serverProgram() {
  let program: Bundle;
  beforeAll(async () => {
    const entryPoints = [fileURLToPath(new URL("./program.ts", import.meta.url))];
    program = await bundle({ entryPoints, mainFields: ["module", "main"] });
  });
  afterAll(() => program.remove());
  return (options, wrapper = []) => {
    const [command, ...args] = [...wrapper, process.execPath, program.path, JSON.stringify(options)];
    const child = start(command, args);
    return { ...child, ready: async () => JSON.parse((await child.printed(/^ready (.*)\n/m))[1]) };
  };
}
