// Whether a hello gets in. Nothing here changes the match.

import { equalBytes } from "@noble/ciphers/utils.js";
import { cleanText, nameKey } from "../../base/text.ts";
import type { LeaveReason } from "../../game/types.ts";
import type { Link } from "../../link/link.ts";
import { unknownId } from "../../wire/account-ids.ts";
import { MAX_BAN_REASON_LENGTH, MAX_PLAYERS } from "../../wire/limits.ts";
import type { Message } from "../../wire/messages.ts";
import type { Ban, Visitor } from "../house/lists.ts";
import type { Machine } from "../machine.ts";
import { passwordProof } from "../password.ts";
import { MAX_EPOCH_LEAD } from "../succession/election.ts";
import { KICK_BAR_MS } from "../world/system-commands.ts";
import { identify, otherKeysOf } from "./identification.ts";
import type { Member } from "./member.ts";

/** Resuming by turns is chosen while running them would take less than this. */
const RESUME_WITHIN_MS = 800;

export const KICK_BAR_SECONDS = KICK_BAR_MS / 1000;

export type Rejection = Omit<Message<"refusal">, "kind">;

/** Who gets in, or why not, or that a join key has to be shown first. */
export function judgeHello(
  machine: Machine,
  members: ReadonlyMap<string, Member>,
  link: Link,
  hello: Message<"hello">,
): Visitor | Rejection | "prove" {
  const fault = judgeMatch(machine, link, hello);
  if (fault) return fault;
  const locked = judgePassword(machine, link, hello);
  const visitor = identify(machine, link, hello);
  if (visitor === "prove") return visitor;
  if ("code" in visitor) return locked ?? visitor;
  const present = members.get(link.fingerprint);
  const others = [...members.values()].filter((member) => member !== present);
  const isReplaced = present && hello.returning && present.hello.session !== hello.session;
  const noRoom = isReplaced ? REPLACED : (hello.spectate ? judgeSpectator : judgePlayer)(machine, visitor, others);
  // Nobody is asked for a password that would not get them in. What the lists say is for those who know it.
  if (locked) return noRoom ?? locked;
  return judgeStanding(machine, visitor, hello) ?? noRoom ?? visitor;
}

function judgeMatch(machine: Machine, link: Link, hello: Message<"hello">): Rejection | undefined {
  const difference = machine.scenario.differenceFrom(hello);
  if (difference) return { code: "incompatible", reason: difference };
  if (hello.returning && hello.returning.matchId !== machine.charter!.matchId) {
    return { code: "closed", reason: "The match is over, and the host runs another one now. Join that afresh." };
  }
  if ((hello.returning?.promised.number ?? 0) > machine.epoch.number + MAX_EPOCH_LEAD) {
    return { code: "not-allowed", reason: "This machine claims an epoch that the match cannot have had. Join afresh." };
  }
  if (link.fingerprint !== machine.fingerprint) return undefined;
  return {
    code: "not-allowed",
    reason: "That identity is the host's own. Join with another identity or dataDir.",
    detail: { case: "own-match" },
  };
}

/** Whoever is in stays in when the password or the whitelist changes. A seat from a save lets nobody past either. */
function isIn({ charter, world }: Machine, key: string): boolean {
  return key === charter!.host || world!.roster.heldBy(key)?.awaited === false;
}

function judgePassword(machine: Machine, link: Link, hello: Message<"hello">): Rejection | undefined {
  const { passwordKey } = machine.charter!;
  if (!passwordKey || isIn(machine, link.fingerprint)) return undefined;
  if (equalBytes(hello.passwordProof ?? new Uint8Array(), passwordProof(passwordKey, link))) return undefined;
  const reason = hello.passwordProof ? "The password is wrong." : "This match has a password.";
  return { code: "wrong-password", reason: `${reason} Ask the host for it, and give it as the password option.` };
}

function judgeStanding(machine: Machine, arrival: Visitor, hello: Message<"hello">): Rejection | undefined {
  const { charter, lists, world } = machine;
  // Nothing that was done in the host's absence keeps it out of its own match.
  if (arrival.key === charter!.host) return undefined;
  const visitor = { ...arrival, otherKeys: otherKeysOf(machine, arrival, hello) };
  const ban = lists.banOf(visitor, !hello.returning && !world!.roster.of(visitor.key));
  const fault = ban ? banned(ban) : judgeBar(machine, visitor);
  if (fault || isIn(machine, visitor.key) || lists.isAllowed(visitor)) return fault;
  const how = visitor.verified ? "you" : `your key, ${visitor.key}`;
  return {
    code: "not-allowed",
    reason: `You are not on this match's whitelist. Ask an admin to add ${how}.`,
    detail: { case: "whitelist", words: visitor.verified ? "" : visitor.key },
  };
}

/** Asked again at seating, since an account can be kicked while its second device is on the way in. */
export function judgeBar({ world }: Machine, { key, name, account, otherKeys = [] }: Visitor): Rejection | undefined {
  const { bars, elapsedMs } = world!;
  const accounts = account ? [account, unknownId(name)].map(nameKey) : [];
  const keys = [key, ...otherKeys];
  const bar = bars.findLast((it) => keys.includes(it.key) || (it.account && accounts.includes(nameKey(it.account))));
  const barredMs = (bar?.untilMs ?? 0) - elapsedMs;
  if (barredMs <= 0) return undefined;
  const count = Math.ceil(barredMs / 1000);
  return {
    code: "kicked",
    reason: `You were voted out or kicked. You may return in ${count} s.`,
    detail: { case: "barred", count },
  };
}

/** The key holds a seat as a guest, or for another account, and has now signed in to an account that is not to have it. */
export function holdsAnotherSeat({ world }: Machine, visitor: Visitor): boolean {
  const held = world!.roster.heldBy(visitor.key);
  return held !== undefined && held !== world!.roster.seatFor(visitor);
}

function judgeSpectator({ charter, world }: Machine, { key }: Visitor, others: Member[]): Rejection | undefined {
  const { maxSpectators } = charter!;
  if (world!.roster.heldBy(key)) {
    return {
      code: "not-allowed",
      reason: "This identity holds a seat. Take it back, or watch with another identity.",
      detail: { case: "has-seat" },
    };
  }
  if (maxSpectators === 0)
    return {
      code: "not-allowed",
      reason: "The host allows no spectators. Join as a player.",
      detail: { case: "no-spectators" },
    };
  if (others.filter((member) => member.isSpectator).length < maxSpectators) return undefined;
  return {
    code: "full",
    reason: `All ${maxSpectators} places for spectators are taken. Try later.`,
    detail: { case: "spectators-full" },
  };
}

function judgePlayer(machine: Machine, visitor: Visitor, others: Member[]): Rejection | undefined {
  const { maxPlayers, house } = machine.charter!;
  const seat = machine.world!.roster.seatFor(visitor);
  if (seat && seat === machine.seat) {
    return {
      code: "not-allowed",
      reason: "That account is the host's own. Join with another, or as a guest.",
      detail: { case: "own-match" },
    };
  }
  const mayExceed =
    visitor.key === machine.charter!.host ||
    machine.lists.isAdmin(visitor) ||
    (house.returnersExceedLimit && seat !== undefined);
  const isCounted = seat?.held || machine.world!.roster.heldBy(visitor.key);
  if (isCounted || seatsTaken(machine, others) < (mayExceed ? MAX_PLAYERS : maxPlayers)) return undefined;
  return { code: "full", reason: `The match is full, at ${maxPlayers} players. Try later.` };
}

export function banned({ reason }: Ban): Rejection {
  const words = cleanText(reason ?? "").slice(0, MAX_BAN_REASON_LENGTH);
  return { code: "banned", reason: `You are banned from this match${words ? `: ${words}` : "."}`, detail: { words } };
}

/** Counts the players who are on their way in, too. */
export function seatsTaken({ world }: Machine, members: readonly Member[]): number {
  return world!.roster.held.length + members.filter((member) => !member.isSpectator && !member.seat).length;
}

export const REPLACED: Rejection = {
  code: "replaced",
  reason: "This seat was taken back from another tab or process with the same identity, which replaced this one.",
};

export const FAREWELLS: Partial<Record<LeaveReason, Rejection>> = {
  "timed out": {
    code: "timed-out",
    reason: "This machine held up the match for too long and lost its seat. Join again.",
    detail: { case: "held-up" },
  },
  "voted out": {
    code: "kicked",
    reason: "You were voted out by the other players.",
    detail: { case: "voted-out", count: KICK_BAR_SECONDS },
  },
};

/** Whether the machine is on this timeline, and near enough for turns to be quicker than a snapshot. */
export function canResumeByTurns({ runner: { log } }: Machine, { resume }: Message<"hello">): boolean {
  if (!resume || log.historyAt(resume.turn) !== resume.history) return false;
  return ((log.last - resume.turn) * resume.simulationTenthsMs) / 10 <= RESUME_WITHIN_MS;
}
