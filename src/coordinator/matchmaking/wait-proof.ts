// A player who searches again keeps their turn and their widened window, but cannot claim a long wait, or borrow one.

import { equalBytes } from "@noble/ciphers/utils.js";
import { keyFor } from "../secret.ts";
import type { Search } from "./contract.ts";

/** Longer than it takes to find that a match does not come about. */
const LIFE_MS = 2 * 60_000;

type Subject = Pick<Search, "fingerprint" | "game" | "party" | "queue">;

export function waitProofOf(secret: Uint8Array, subject: Subject, since: number, now: number): string {
  const times = `${Math.floor(since)} ${Math.floor(now)}`;
  const { fingerprint, game, queue, party } = subject;
  return `${times} ${keyFor(secret, "wait", fingerprint, game, queue, party?.key ?? "", times).toString("base64url")}`;
}

/** Without a good proof, the wait begins now. */
export function waitingSince(secret: Uint8Array, subject: Subject, proof: string | undefined, now: number): number {
  const [since = now, issuedAt = 0] = proof?.split(" ", 2).map(Number) ?? [];
  const isGood = equalBytes(Buffer.from(proof ?? ""), Buffer.from(waitProofOf(secret, subject, since, issuedAt)));
  return isGood && now - issuedAt < LIFE_MS ? since : now;
}
