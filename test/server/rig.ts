import { readFileSync, writeFileSync } from "node:fs";
import { join as joinPath } from "node:path";
import { type JoinOptions, join } from "lockstride";
import { type ServeOptions, serve } from "lockstride/server";
import { onTestFinished, vi } from "vitest";
import { fingerprintOf, keysFromIdentity } from "../../src/link/keys.ts";
import type { Log } from "../../src/platform/node/log.ts";
import counter from "../cli/games/counter.ts";
import { emptyFolder } from "../cli/processes.ts";

export const LOCAL = { bind: "127.0.0.1" };

export const sample = (name: string) => readFileSync(new URL(`samples/${name}`, import.meta.url), "utf8");

/** A folder with these files. What is neither text nor bytes is written as JSON. */
export function folderWith(files: Record<string, unknown> = {}) {
  const folder = emptyFolder();
  const path = (name: string) => joinPath(folder, name);
  function write(name: string, content: unknown) {
    const isRaw = typeof content === "string" || content instanceof Uint8Array;
    writeFileSync(path(name), isRaw ? content : JSON.stringify(content, null, 2));
  }
  for (const [name, content] of Object.entries(files)) write(name, content);
  const text = (name: string) => readFileSync(path(name), "utf8");
  return { folder, path, write, text, json: (name: string) => JSON.parse(text(name)) };
}

export function recordingLog(): Log & { lines: string[] } {
  const lines: string[] = [];
  const note = (message: string) => void lines.push(message);
  return { lines, info: note, warn: note, error: note };
}

/** What is warned of until the test ends. */
export function warnings(): string[] {
  const lines: string[] = [];
  const warn = vi.spyOn(console, "warn").mockImplementation((line) => void lines.push(line));
  onTestFinished(() => warn.mockRestore());
  return lines;
}

export const keyOf = (name: string) => fingerprintOf(keysFromIdentity(`secret of ${name}`).publicKey);

export const until = (condition: () => unknown) => vi.waitUntil(condition, { timeout: 30_000, interval: 10 });

export async function serveCounter(options: ServeOptions<typeof counter> = {}) {
  const server = await serve(counter, { port: 0, ...LOCAL, ...options });
  onTestFinished(() => server.close().catch(() => {}));
  return { ...server, enter: entering(`127.0.0.1:${server.port}`) };
}

export function entering(address: string) {
  return async (name: string, options: JoinOptions<typeof counter> = {}) => {
    const match = await join(counter, address, { name, identity: `secret of ${name}`, ...LOCAL, ...options });
    onTestFinished(() => match.leave());
    return match;
  };
}
