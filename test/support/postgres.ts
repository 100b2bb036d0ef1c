import { type ChildProcess, execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import pg from "pg";
import { freePort } from "./free-port.ts";

const DEBIAN = "/usr/lib/postgresql";
const START_TIMEOUT_MS = 60_000;

export type Postgres = Awaited<ReturnType<typeof startPostgres>>;

/** A real PostgreSQL in a temporary folder, on a free loopback port. Call `close` when done. */
export async function startPostgres() {
  const bin = findPrograms();
  const folder = mkdtempSync(join(tmpdir(), "lockstride-postgres-"));
  // PostgreSQL refuses to run as root.
  const idOf = (flag: string) => Number(execFileSync("id", [flag, "postgres"]));
  const user = process.getuid?.() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder };
  const setUp = ["-D", folder, "-U", "lockstride", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"];
  await promisify(execFile)(join(bin, "initdb"), setUp, options);

  const port = await freePort();
  const urlOf = (database: string) => `postgres://lockstride@127.0.0.1:${port}/${database}`;
  const url = urlOf("postgres");
  let server: ChildProcess | undefined;
  let databases = 0;
  const killOnExit = () => void server?.kill("SIGQUIT");
  process.on("exit", killOnExit);

  /** Again after `stop`, with the same data and port. Resolves once it answers. */
  async function start(): Promise<void> {
    if (server) return;
    const flags = ["-D", folder, "-p", String(port), "-h", "127.0.0.1", "-k", ""];
    const child = spawn(join(bin, "postgres"), flags, { ...options, stdio: ["ignore", "ignore", "pipe"] });
    server = child;
    let log = "";
    child.stderr.on("data", (text) => (log += text));
    for (const deadline = Date.now() + START_TIMEOUT_MS; !(await query(url, "select 1").catch(() => false)); ) {
      if (child.exitCode !== null || Date.now() > deadline) throw new Error(`PostgreSQL did not start:\n${log}`);
      await sleep(50);
    }
  }

  /** Abruptly, as in a crash. */
  async function stop(): Promise<void> {
    const child = server;
    server = undefined;
    if (child?.exitCode === null && child.kill("SIGQUIT")) await once(child, "exit");
  }

  await start();
  return {
    url,
    port,
    folder,
    start,
    stop,
    /** The URL of a new, empty database. */
    async newDatabase(): Promise<string> {
      const name = `test_${++databases}`;
      await query(url, `create database ${name}`);
      return urlOf(name);
    },
    async close(): Promise<void> {
      await stop();
      process.off("exit", killOnExit);
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export async function query(url: string, text: string): Promise<Record<string, unknown>[]> {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  try {
    return (await client.query(text)).rows;
  } finally {
    await client.end();
  }
}

function findPrograms(): string {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
  const folders = [...versions.map((version) => join(DEBIAN, version, "bin")), ...process.env.PATH!.split(delimiter)];
  const found = folders.find((folder) => ["initdb", "postgres"].every((name) => existsSync(join(folder, name))));
  if (!found) throw new Error("These tests need PostgreSQL's initdb and postgres. Install the postgresql package.");
  return found;
}
