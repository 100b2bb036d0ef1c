// A folder is locked by listening sockets. The system closes them however the process ends, and unlike a process id in a
// file they mean the same in every container and after a reboot.

import { randomBytes, randomInt } from "node:crypto";
import { closeSync, existsSync, openSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { connect, createServer, type Server } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LockstrideError, messageOf } from "../../base/errors.ts";
import { systemCode } from "../../platform/node/failures.ts";

const LOCK_NAME = /^server-(\d+)-[0-9a-f]{8}\.lock$/;
/** A socket's whole path has about 100 bytes. */
const LONGEST_FOLDER_BYTES = 70;
const ATTEMPTS = 4;

/** Returns the function that releases the folder. `warn` is told if the lock is weaker than it should be. */
export async function lockFolder(folder: string, warn: (message: string) => void): Promise<() => void> {
  const named = await takeName(folder);
  let releaseFile: (() => void) | undefined;
  try {
    if (process.platform !== "win32") releaseFile = await takeFile(folder);
  } catch (error) {
    if (error instanceof LockstrideError) {
      named?.close();
      throw error;
    }
    const unseen = named ? "one in another container" : "one";
    warn(
      `Cannot put a lock in ${folder} (${messageOf(error)}). Start no second server on it: ${unseen} goes unnoticed.`,
    );
  }
  return () => {
    releaseFile?.();
    named?.close();
  };
}

/** A name that needs no disk, but is seen within one network namespace only. */
async function takeName(folder: string): Promise<Server | undefined> {
  const prefix = { linux: "\0", win32: "\\\\.\\pipe\\" }[process.platform as string];
  if (prefix === undefined) return undefined;
  const { dev, ino, birthtimeNs } = statSync(folder, { bigint: true });
  try {
    return await listen(`${prefix}lockstride-${dev}-${ino}-${birthtimeNs}`, false);
  } catch (error) {
    if (systemCode(error) !== "EADDRINUSE") return undefined;
    throw inUse(folder, locksIn(folder)[0]);
  }
}

/** Each process creates a socket of its own and then looks for others, so two can never both find themselves alone. */
async function takeFile(folder: string): Promise<() => void> {
  for (let attempt = 1; ; attempt++) {
    const own = `server-${process.pid}-${randomBytes(4).toString("hex")}.lock`;
    const route = shortRoute(folder);
    let server: Server | undefined;
    const release = () => {
      server?.close();
      route.close();
      discard(join(folder, own));
    };
    let rival: string | undefined;
    let failure: unknown;
    try {
      server = await listen(join(route.path, own), true);
    } catch (error) {
      failure = error;
    }
    for (const name of locksIn(folder).filter((name) => name !== own)) {
      if (await isAlive(join(route.path, name))) rival = name;
      else discard(join(folder, name));
    }
    // Another process may have taken this socket for a dead one, in the moment before it listened.
    if (server && !rival && existsSync(join(folder, own))) return release;
    release();
    if (!server && !rival) throw failure;
    if (attempt === ATTEMPTS) throw inUse(folder, rival);
    await sleep(randomInt(10, 60));
  }
}

function shortRoute(folder: string): { path: string; close(): void } {
  if (Buffer.byteLength(folder) <= LONGEST_FOLDER_BYTES) return { path: folder, close() {} };
  if (existsSync("/proc/self/fd")) {
    const descriptor = openSync(folder, "r");
    return { path: `/proc/self/fd/${descriptor}`, close: () => closeSync(descriptor) };
  }
  const path = join(tmpdir(), `lockstride-${randomBytes(4).toString("hex")}`);
  symlinkSync(folder, path);
  return { path, close: () => discard(path) };
}

function listen(path: string, writableAll: boolean): Promise<Server> {
  return new Promise((resolve, reject) => {
    const server = createServer((socket) => socket.destroy());
    server.on("error", reject).listen({ path, writableAll, exclusive: true }, () => resolve(server.unref()));
  });
}

/** The system answers for a process that is frozen, too. */
function isAlive(path: string): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(path, () => {
      socket.destroy();
      resolve(true);
    });
    socket.on("error", (error) => resolve(!["ECONNREFUSED", "ENOENT", "ENOTSOCK"].includes(systemCode(error)!)));
  });
}

function locksIn(folder: string): string[] {
  return readdirSync(folder).filter((name) => LOCK_NAME.test(name));
}

function discard(path: string): void {
  try {
    rmSync(path, { force: true });
  } catch {
    // A dead lock stops nobody.
  }
}

function inUse(folder: string, lock: string | undefined): LockstrideError {
  const who = lock ? ` (process ${LOCK_NAME.exec(lock)![1]})` : "";
  return new LockstrideError(
    "storage",
    `Another server${who} is already using the data folder ${folder}. Stop it, or give this one a folder of its own.`,
  );
}
