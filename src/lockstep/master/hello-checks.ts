// Whether a hello gets in. Nothing here changes the match.

import { equalBytes } from "@noble/ciphers/utils.js";
import { nameKey } from "../../base/text.ts";
import type { Link } from "../../link/link.ts";
import { unknownId } from "../../wire/account-ids.ts";
import { MAX_PLAYERS } from "../../wire/limits.ts";
import type { Message } from "../../wire/messages.ts";
import type { Identity } from "../session/identity.ts";
import type { SessionView } from "../session/session.ts";
import type { Needs } from "../shared/context.ts";
import { MAX_EPOCH_LEAD } from "../shared/epochs.ts";
import { passwordProof } from "../shared/password.ts";
import { identify, otherKeysOf } from "./identification.ts";
import type { Members } from "./members.ts";
import { banned, REPLACED, type Rejection } from "./rejections.ts";
import { differenceFrom } from "./rules-difference.ts";

export interface HelloDeps extends Needs<"dialler" | "epochs" | "rulesFingerprint" | "self" | "settings" | "timeline"> {
  readonly members: Members;
}

/** Who gets in, or why not, or that a join key has to be shown first. */
export function judgeHello(deps: HelloDeps, link: Link, hello: Message<"hello">): Identity | Rejection | "prove" {
  const fault = judgeMatch(deps, link, hello);
  if (fault) return fault;
  const locked = judgePassword(deps, link, hello);
  const identity = identify(deps, link, hello);
  if (identity === "prove") return identity;
  if ("code" in identity) return locked ?? identity;
  const present = deps.members.get(link.fingerprint);
  const isReplaced = present && hello.returning && present.hello.incarnation !== hello.incarnation;
  const noRoom = isReplaced ? REPLACED : (hello.spectate ? judgeSpectator : judgePlayer)(deps, identity);
  // Nobody is asked for a password that would not get them in. What the lists say is for those who know it.
  if (locked) return noRoom ?? locked;
  return judgeStanding(deps, identity, hello) ?? noRoom ?? identity;
}

function judgeMatch(deps: HelloDeps, link: Link, hello: Message<"hello">): Rejection | undefined {
  const difference = differenceFrom(deps.rulesFingerprint, hello);
  if (difference) return { code: "incompatible", reason: difference };
  if (hello.returning && hello.returning.matchId !== deps.settings.config.matchId) {
    return { code: "closed", reason: "The match is over, and the host runs another one now. Join that afresh." };
  }
  if ((hello.returning?.promised.number ?? 0) > deps.epochs.current.number + MAX_EPOCH_LEAD) {
    return { code: "not-allowed", reason: "This machine claims an epoch that the match cannot have had. Join afresh." };
  }
  if (link.fingerprint !== deps.self.fingerprint) return undefined;
  return {
    code: "not-allowed",
    reason: "That identity is the host's own. Join with another identity or, outside a browser, another dataDir.",
    detail: { case: "own-match" },
  };
}

/** Whoever is in stays in when the password or the whitelist changes. A seat from a save lets nobody past either. */
function isIn({ settings, timeline }: Needs<"settings" | "timeline">, key: string): boolean {
  return key === settings.config.host || timeline.session.roster.heldBy(key)?.awaited === false;
}

/** Whether `admit` has no need to be asked. A spectator is asked again before playing. */
export function isInside(
  deps: Needs<"presence" | "settings" | "timeline">,
  identity: Identity,
  { incarnation, spectate }: Message<"hello">,
): boolean {
  if (isIn(deps, identity.key)) return true;
  if (spectate) return deps.presence.spectators.has(identity.key);
  const seat = deps.timeline.session.roster.seatFor(identity);
  // A seat from a save lets nobody past, but for the process that sat in it until the host's page was reloaded.
  return seat?.awaited ? incarnation !== 0 && seat.incarnation === incarnation : !!seat?.held;
}

function judgePassword(deps: HelloDeps, link: Link, hello: Message<"hello">): Rejection | undefined {
  const { passwordKey } = deps.settings.config;
  if (!passwordKey || isIn(deps, link.fingerprint)) return undefined;
  if (equalBytes(hello.passwordProof ?? new Uint8Array(), passwordProof(passwordKey, link))) return undefined;
  const reason = hello.passwordProof ? "The password is wrong." : "This match has a password.";
  return { code: "wrong-password", reason: `${reason} Ask the host for it, and join with it.` };
}

function judgeStanding(deps: HelloDeps, arrival: Identity, hello: Message<"hello">): Rejection | undefined {
  const { config, lists } = deps.settings;
  const { session } = deps.timeline;
  // Nothing that was done in the host's absence keeps it out of its own match.
  if (arrival.key === config.host) return undefined;
  const identity = { ...arrival, otherKeys: otherKeysOf(deps, arrival, hello) };
  const ban = lists.banOf(identity, !hello.returning && !session.roster.of(identity.key));
  const fault = ban ? banned(ban) : judgeBar(session, identity);
  if (fault || isIn(deps, identity.key) || lists.isAllowed(identity)) return fault;
  // Only a fleet's queue matches have no votes, and no admin is there to ask.
  if (config.house.noVotes) {
    const reason = "Its seats are reserved for the players whom a queue has brought together.";
    // By this case, one who comes too late knows to search again. The count picks the screens' wording.
    return { code: "not-allowed", reason, detail: { case: "whitelist", count: 1 } };
  }
  const how = identity.verified ? "you" : `your key, ${identity.key}`;
  return {
    code: "not-allowed",
    reason: `You are not on this match's whitelist. Ask an admin to add ${how}.`,
    detail: { case: "whitelist", words: identity.verified ? "" : identity.key },
  };
}

/** Asked again at seating, since an account can be kicked while its second device is on the way in. */
export function judgeBar(
  { bars, elapsedMs }: SessionView,
  { key, name, account, otherKeys = [] }: Identity,
): Rejection | undefined {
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
export function holdsAnotherSeat({ roster }: SessionView, identity: Identity): boolean {
  const held = roster.heldBy(identity.key);
  return held !== undefined && held !== roster.seatFor(identity);
}

function judgeSpectator({ members, settings, timeline }: HelloDeps, { key }: Identity): Rejection | undefined {
  const { maxSpectators } = settings.config;
  if (timeline.session.roster.heldBy(key)) {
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
  if (members.all.filter((it) => it.isSpectator && it.fingerprint !== key).length < maxSpectators) return undefined;
  return {
    code: "full",
    reason: `All ${maxSpectators} places for spectators are taken. Try later.`,
    detail: { case: "spectators-full" },
  };
}

function judgePlayer(deps: HelloDeps, identity: Identity): Rejection | undefined {
  const { maxPlayers, house } = deps.settings.config;
  const seat = deps.timeline.session.roster.seatFor(identity);
  if (seat && seat === deps.timeline.ownSeat) {
    return {
      code: "not-allowed",
      reason: "That account is the host's own. Join with another, or as a guest.",
      detail: { case: "own-match" },
    };
  }
  const mayExceed =
    identity.key === deps.settings.config.host ||
    deps.settings.lists.isAdmin(identity) ||
    (house.returnersExceedLimit && seat !== undefined);
  const isCounted = seat?.held || deps.timeline.session.roster.heldBy(identity.key);
  if (isCounted || deps.members.seatsTaken(identity.key) < (mayExceed ? MAX_PLAYERS : maxPlayers)) return undefined;
  return { code: "full", reason: `The match is full, at ${maxPlayers} players. Try later.` };
}
