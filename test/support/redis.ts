import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Redis } from "iovalkey";
import { freePort } from "./free-port.ts";

export type RedisServer = Awaited<ReturnType<typeof startRedis>>;

/** A real Redis on a free loopback port, which saves nothing unless it is told to. Call `close` when done. */
export async function startRedis(password?: string, moreFlags: string[] = []) {
  const folder = mkdtempSync(join(tmpdir(), "lockstride-redis-"));
  const port = await freePort();
  const url = `redis://${password ? `:${password}@` : ""}127.0.0.1:${port}`;
  const flags = ["--port", `${port}`, "--bind", "127.0.0.1", "--dir", folder, "--save", "", ...moreFlags];
  if (password) flags.push("--requirepass", password);
  let server: ChildProcess | undefined;
  const killOnExit = () => void server?.kill("SIGKILL");
  process.on("exit", killOnExit);

  /** Again after `kill`, on the same port. */
  function start(): Promise<void> {
    const child = spawn("redis-server", flags, { stdio: ["ignore", "pipe", "inherit"] });
    server = child;
    let log = "";
    return new Promise((resolve, reject) => {
      child.stdout.on("data", (text) => {
        log += text;
        if (log.includes("Ready to accept connections")) resolve();
      });
      child.on("error", () => reject(new Error("These tests need redis-server. Install the package of that name.")));
      child.on("exit", () => reject(new Error(`Redis did not start:\n${log}`)));
    });
  }

  async function kill(): Promise<void> {
    const child = server;
    server = undefined;
    if (child?.kill("SIGKILL")) await once(child, "exit");
  }

  await start();
  return {
    url,
    port,
    start,
    kill,
    signal: (signal: NodeJS.Signals) => void server?.kill(signal),
    async call(command: string, ...parts: string[]): Promise<unknown> {
      const client = new Redis(url);
      return client.call(command, ...parts).finally(() => client.disconnect());
    },
    async close(): Promise<void> {
      await kill();
      process.off("exit", killOnExit);
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
