import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import type { Outcome } from "./trial.ts";

export type Result = Outcome & { readonly timeline: readonly string[] };

export interface PoolOptions {
  readonly jobs?: number;
  /** Gives each result its timeline and digest. */
  readonly verbose?: boolean;
  /** Leaves out what widen.ts and add-prediction.ts add. */
  readonly plain?: boolean;
  /** Every replica answers late. */
  readonly late?: boolean;
  readonly onResult?: (result: Result) => void;
}

const beside = (file: string) => fileURLToPath(new URL(file, import.meta.url));

/** Runs seeds in child processes, from a bundle: under tsx or vitest the same code is several times slower. */
export async function runSeeds(seeds: readonly number[], options: PoolOptions = {}): Promise<Result[]> {
  const { jobs = 1, verbose = false, plain = false, late = false, onResult } = options;
  const folder = await mkdtemp(join(tmpdir(), "lockstride-faults-"));
  const outfile = join(folder, "worker.mjs");
  const waiting = [...seeds].reverse();
  const results: Result[] = [];

  async function work(): Promise<void> {
    const child = fork(outfile, { execArgv: ["--max-semi-space-size=64"] });
    const death = new AbortController();
    child.on("exit", () => death.abort());
    try {
      for (let seed = waiting.pop(); seed !== undefined; seed = waiting.pop()) {
        child.send({ seed, verbose, plain, late });
        const [result] = (await once(child, "message", { signal: death.signal }).catch((cause) => {
          throw new Error(`The process that ran seed ${seed} died.`, { cause });
        })) as [Result];
        results.push(result);
        onResult?.(result);
      }
    } finally {
      child.kill();
    }
  }

  try {
    await build({
      entryPoints: [beside("worker.ts")],
      outfile,
      bundle: true,
      platform: "node",
      format: "esm",
      banner: { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' },
      logLevel: "error",
    });
    await Promise.all(Array.from({ length: Math.min(jobs, seeds.length) }, work));
  } finally {
    await rm(folder, { recursive: true });
  }
  return results.sort((a, b) => a.seed - b.seed);
}
