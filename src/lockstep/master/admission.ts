import { equalBytes } from "@noble/ciphers/utils.js";
import { MalformedError } from "../../base/errors.ts";
import type { RuleId } from "../../base/rules.ts";
import { TokenBucket } from "../../base/token-bucket.ts";
import { BAD_JOIN_KEY, MALFORMED, STRANGER_OVER_BUDGET } from "../../base/violations.ts";
import { type Link, Stream } from "../../link/link.ts";
import { decodeValues } from "../../wire/fields.ts";
import { WINDOW_BYTES } from "../../wire/limits.ts";
import type { Message } from "../../wire/messages.ts";
import type { Needs } from "../shared/context.ts";
import { MAX_EPOCH_LEAD } from "../shared/epochs.ts";
import { send } from "../shared/send.ts";
import type { Chat } from "./chat.ts";
import { settingsFor } from "./disclosure.ts";
import type { Door } from "./door.ts";
import { beginEpoch, type EpochDeps } from "./epoch.ts";
import { settleNames } from "./guest-names.ts";
import { type HelloDeps, holdsAnotherSeat, isInside, judgeHello } from "./hello-checks.ts";
import { guestOf } from "./identification.ts";
import type { Introductions } from "./introductions.ts";
import { type Member, MemberState } from "./member.ts";
import type { PresenceTracker } from "./presence-tracker.ts";
import { NO_ADMIT, REPLACED, type Rejection } from "./rejections.ts";
import type { Removals } from "./removals.ts";
import type { Spectators } from "./spectators.ts";
import type { Transfers } from "./transfers.ts";

/** A full window of commands, with their headers. */
const MAX_COMMANDS_MESSAGE_BYTES = WINDOW_BYTES + 4096;
/** How many epoch numbers hellos may have the match skip. Without a rate, a liar could use them all up. */
const EPOCH_LEAPS_PER_SECOND = 10;
/** Resuming by turns is chosen while running them would take less than this. */
const RESUME_WITHIN_MS = 800;

interface Deps extends EpochDeps, HelloDeps, Needs<"clock" | "content" | "countDrop" | "presence" | "rules"> {
  readonly chat: Chat;
  readonly door: Door | undefined;
  readonly introductions: Introductions;
  readonly presenceTracker: PresenceTracker;
  readonly removals: Removals;
  readonly spectators: Spectators;
  readonly transfers: Transfers;
}

/** Answers a hello: refuses it, or makes its sender a member and starts it on turns or on a snapshot. */
export class Admission {
  private readonly epochLeaps = new TokenBucket(EPOCH_LEAPS_PER_SECOND, MAX_EPOCH_LEAD);

  constructor(private readonly deps: Deps) {}

  admit(link: Link, hello: Message<"hello">): RuleId | undefined {
    const { deps } = this;
    const { clock, epochs, members, removals, self } = deps;
    const verdict = judgeHello(deps, link, hello);
    if (verdict === "prove") return void send(link, { kind: "prove" });
    if ("code" in verdict) return this.refuse(link, hello, verdict);
    // None of these is a refusal for good, so an honest peer dials again.
    if (holdsAnotherSeat(deps.timeline.session, verdict)) {
      removals.replace(link.fingerprint);
      removals.remove(link.fingerprint, "left");
      return void link.close();
    }
    if (deps.settings.config.hasDoor && !isInside(deps, verdict, hello)) {
      const answer = deps.door ? deps.door.judge(link, hello, verdict) : NO_ADMIT;
      if (answer) return answer === "wait" ? undefined : this.refuse(link, hello, answer);
    }
    const promised = hello.returning?.promised ?? epochs.current;
    const lead = promised.number - epochs.current.number;
    if (removals.isBeingBarred(link.fingerprint) || !this.epochLeaps.take(clock.now(), Math.max(0, lead - 1))) {
      link.close();
      return STRANGER_OVER_BUDGET;
    }
    let member: Member;
    try {
      member = new MemberState(deps, link, hello, verdict, decodeValues(deps.rules.profile, hello.profile));
    } catch (error) {
      if (error instanceof MalformedError) return MALFORMED;
      throw error;
    }
    const previous = members.get(link.fingerprint);
    if (previous && previous.hello.incarnation !== hello.incarnation) members.dismiss(previous, REPLACED);
    else if (previous) members.detach(previous);
    // It refuses older epochs, and has chosen this master all the same: a new number lets it keep its word.
    if (lead > 0 || (lead === 0 && promised.master !== self.fingerprint))
      beginEpoch(deps, promised.number + 1, members);
    this.welcome(member);
    return undefined;
  }

  /** Those who have their answer at the door are judged anew, since the match may have filled up or banned them meanwhile. */
  review(now: number): void {
    for (const { link, hello } of this.deps.door?.takeAnswered(now) ?? []) {
      const violation = this.admit(link, hello);
      if (violation) this.deps.countDrop(violation);
    }
  }

  private welcome(member: Member): void {
    const { deps } = this;
    const { chat, content, epochs, introductions, members, presenceTracker, spectators, timeline, transfers } = deps;
    const { hello, link } = member;
    members.add(member);
    if (!member.seat) settleNames(deps, members);
    link.setReceiveLimit(Stream.turns, MAX_COMMANDS_MESSAGE_BYTES);
    const hasContent = equalBytes(hello.contentHash, content.packed.hash);
    const resumeTurn = hasContent ? this.resumeTurnOf(hello) : undefined;
    if (!hasContent) transfers.content.offer(link);
    send(link, {
      kind: "welcome",
      ...settingsFor(deps, member),
      epoch: epochs.current,
      takeovers: epochs.takeovers,
      byTurns: resumeTurn !== undefined,
      turn: timeline.session.turn,
    });
    for (const part of [chat, spectators, introductions]) part.attached(member);
    if (resumeTurn === undefined) transfers.startBySnapshot(member);
    else transfers.startByTurns(member, resumeTurn);
    presenceTracker.attached(member);
  }

  /** Its last turn, if it is on this timeline, and near enough for turns to be quicker than a snapshot. */
  private resumeTurnOf({ resume }: Message<"hello">): number | undefined {
    const { log } = this.deps.timeline;
    if (!resume || log.historyAt(resume.turn) !== resume.history) return undefined;
    return ((log.last - resume.turn) * resume.simulationTenthsMs) / 10 <= RESUME_WITHIN_MS ? resume.turn : undefined;
  }

  private refuse(link: Link, hello: Message<"hello">, rejection: Rejection): RuleId | undefined {
    const { events, members } = this.deps;
    if (rejection !== REPLACED || members.get(link.fingerprint)?.defendsPlace()) {
      send(link, { kind: "refusal", ...rejection });
      events.audited({ kind: "refused", ...guestOf(link, hello), code: rejection.code, reason: rejection.reason });
    }
    link.close();
    return hello.joinKey && rejection.code === "unverified" ? BAD_JOIN_KEY : undefined;
  }
}
