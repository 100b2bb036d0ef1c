// Who is right, as a pure function of what the machines testify.

import { bytesToHex } from "@noble/hashes/utils.js";
import type { Message } from "../../wire/messages.ts";

export interface Witnessed {
  readonly fingerprint: string;
  /** Absent for a spectator or a dedicated server. */
  readonly seat: number | undefined;
  /** Equal for seats that have one vote between them, and absent for a machine that has none. */
  readonly voter: string | undefined;
  readonly name: string;
  readonly testimony: Message<"testimony">;
}

export interface Verdict {
  /** The machines that agree with each other. The first side is taken to be right. */
  readonly sides: readonly (readonly Witnessed[])[];
  /** No side had more votes than every other. */
  readonly undecided: boolean;
  /** The first turn on which the checksums differ, or the turn of the evidence if they never did. */
  readonly firstTurn: number;
}

/** The side with the most votes wins; a tie goes to the master's, else the lowest seat's. A server always wins. */
export function judge(witnesses: readonly Witnessed[], master: Witnessed): Verdict {
  const groups = new Map<string, Witnessed[]>();
  for (const witness of witnesses) {
    const hash = bytesToHex(witness.testimony.hash);
    groups.set(hash, [...(groups.get(hash) ?? []), witness]);
  }
  const isServer = master.seat === undefined;
  const weight = (side: readonly Witnessed[]) =>
    isServer && side.includes(master) ? Number.MAX_SAFE_INTEGER : new Set(side.flatMap(voteOf)).size;
  const sides = [...groups.values()].sort(
    (a, b) =>
      weight(b) - weight(a) ||
      Number(b.includes(master)) - Number(a.includes(master)) ||
      (seatsOf(a)[0] ?? 0) - (seatsOf(b)[0] ?? 0),
  );
  const undecided = sides.length > 1 && weight(sides[0]!) === weight(sides[1]!);
  return { sides, undecided, firstTurn: firstDifferingTurn(witnesses, master.testimony.turn) };
}

/** A machine that has seen its own state changed from outside the rules knows that it is wrong. */
function voteOf({ voter, testimony }: Witnessed): string[] {
  return voter === undefined || testimony.tamperedAtTick !== undefined ? [] : [voter];
}

export function seatsOf(side: readonly Witnessed[]): number[] {
  return side.flatMap(({ seat }) => seat ?? []).sort((a, b) => a - b);
}

/** Checksums are chained, so they differ on every turn from the first difference on. */
function firstDifferingTurn(witnesses: readonly Witnessed[], turn: number): number {
  const differsAt = (age: number) => {
    const checksums = witnesses.flatMap(({ testimony }) => testimony.checksums.at(-1 - age) ?? []);
    return checksums.some((checksum) => checksum !== checksums[0]);
  };
  let age = 0;
  while (differsAt(age + 1)) age++;
  return turn - age;
}
