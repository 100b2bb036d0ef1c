// Who is right, as a pure function of the peers' digests.

import { bytesToHex } from "@noble/hashes/utils.js";
import type { Message } from "../../../wire/messages.ts";

export interface Ballot {
  readonly fingerprint: string;
  /** Absent for a spectator or a dedicated server. */
  readonly seat: number | undefined;
  /** Equal for seats that have one vote between them, and absent for a peer that has none. */
  readonly voter: string | undefined;
  readonly name: string;
  readonly digest: Message<"stateDigest">;
}

export interface Verdict {
  /** The peers that agree with each other. The first side is taken to be right. */
  readonly sides: readonly (readonly Ballot[])[];
  /** No side had more votes than every other. */
  readonly undecided: boolean;
  /** The first turn on which the checksums differ, or the turn of the evidence if they never did. */
  readonly firstTurn: number;
}

/** The side with the most votes wins; a tie goes to the master's, else the lowest seat's. A server always wins. */
export function judge(ballots: readonly Ballot[], master: Ballot): Verdict {
  const groups = new Map<string, Ballot[]>();
  for (const ballot of ballots) {
    const hash = bytesToHex(ballot.digest.hash);
    groups.set(hash, [...(groups.get(hash) ?? []), ballot]);
  }
  const isServer = master.seat === undefined;
  const weight = (side: readonly Ballot[]) =>
    isServer && side.includes(master) ? Number.MAX_SAFE_INTEGER : new Set(side.flatMap(voteOf)).size;
  const sides = [...groups.values()].sort(
    (a, b) =>
      weight(b) - weight(a) ||
      Number(b.includes(master)) - Number(a.includes(master)) ||
      (seatsOf(a)[0] ?? 0) - (seatsOf(b)[0] ?? 0),
  );
  const undecided = sides.length > 1 && weight(sides[0]!) === weight(sides[1]!);
  return { sides, undecided, firstTurn: firstDifferingTurn(ballots, master.digest.turn) };
}

/** A peer that has seen its own state changed from outside the rules knows that it is wrong. */
function voteOf({ voter, digest }: Ballot): string[] {
  return voter === undefined || digest.tamperedAtTick !== undefined ? [] : [voter];
}

export function seatsOf(side: readonly Ballot[]): number[] {
  return side.flatMap(({ seat }) => seat ?? []).sort((a, b) => a - b);
}

/** Checksums are chained, so they differ on every turn from the first difference on. */
function firstDifferingTurn(ballots: readonly Ballot[], turn: number): number {
  const differsAt = (age: number) => {
    const checksums = ballots.flatMap(({ digest }) => digest.checksums.at(-1 - age) ?? []);
    return checksums.some((checksum) => checksum !== checksums[0]);
  };
  let age = 0;
  while (differsAt(age + 1)) age++;
  return turn - age;
}
