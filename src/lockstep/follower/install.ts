import { equalBytes } from "@noble/ciphers/utils.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { LockstrideError, MalformedError } from "../../base/errors.ts";
import { decompress } from "../../state/compress.ts";
import type { Message } from "../../wire/messages.ts";
import type { Machine } from "../machine.ts";
import { Refusals } from "../refusals.ts";
import { TurnLog } from "../turn-log.ts";
import { decodeWorld } from "../world/snapshot.ts";

// Nothing changes until a transfer has been read whole. A master that sends a bad one cannot be followed.

export function installSnapshot(machine: Machine, message: Message<"snapshot">): void {
  const { turn, history, hash, world: bytes, refused } = message;
  if (!equalBytes(machine.content.hash, machine.charter!.contentHash)) fail("snapshot", "its content is missing");
  if (!equalBytes(sha256(bytes), hash)) fail("snapshot", "its hash is wrong");
  const world = readOrFail("snapshot", () => decodeWorld(decompress(bytes), machine.worldContext));
  if (world.turn !== turn) fail("snapshot", "it is of another turn than it says");
  machine.runner.refusals = new Refusals(refused);
  machine.runner.install(world, new TurnLog(turn, history));
}

export function readOrFail<T>(what: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof MalformedError) fail(what, error.message);
    throw error;
  }
}

export function fail(what: string, cause: string): never {
  throw new LockstrideError(
    "incompatible",
    `The host's ${what} cannot be read: ${cause}. Check that both run the same build of the game.`,
  );
}
