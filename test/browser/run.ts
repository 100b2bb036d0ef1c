// `npm run test:browser [-- vitest arguments]`: runs the browser tests in a network namespace with no way out.
import { once } from "node:events";
import { vitestInNamespace } from "../support/namespace.ts";

// The tests mostly wait for matches that run in real time, so their files overlap.
const args = ["--mode", "browser", "--fileParallelism", "--maxWorkers", "3", ...process.argv.slice(2)];
const run = vitestInNamespace(args, { stdio: ["ignore", "inherit", "inherit"] });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => run.kill("SIGKILL"));
const [code] = await once(run, "exit");
process.exitCode = code ?? 1;
