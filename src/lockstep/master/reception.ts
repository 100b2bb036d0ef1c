import { equalBytes } from "@noble/ciphers/utils.js";
import { MalformedError } from "../../base/errors.ts";
import type { RuleId } from "../../base/rules.ts";
import { TokenBucket } from "../../base/token-bucket.ts";
import { type Link, Stream } from "../../link/link.ts";
import { decodeValues } from "../../wire/fields.ts";
import { WINDOW_BYTES } from "../../wire/limits.ts";
import type { Message } from "../../wire/messages.ts";
import type { Machine } from "../machine.ts";
import { MAX_EPOCH_LEAD } from "../succession/election.ts";
import { canResumeByTurns, holdsAnotherSeat, judgeHello, REPLACED, type Rejection } from "./admission.ts";
import { settingsFor } from "./disclosure.ts";
import { guestOf } from "./identification.ts";
import type { Master } from "./master.ts";
import { Member } from "./member.ts";

/** A full window of commands, with their headers. */
const MAX_COMMANDS_MESSAGE_BYTES = WINDOW_BYTES + 4096;
/** How many epoch numbers hellos may have the match skip. Without a rate, a liar could use them all up. */
const EPOCH_LEAPS_PER_SECOND = 10;

/** Takes a machine from its hello to having the world, by turns or by snapshot. */
export class Reception {
  private readonly epochLeaps = new TokenBucket(EPOCH_LEAPS_PER_SECOND, MAX_EPOCH_LEAD);

  constructor(
    private readonly machine: Machine,
    private readonly master: Master,
  ) {}

  admit(link: Link, hello: Message<"hello">): RuleId | undefined {
    const { machine, master } = this;
    const verdict = judgeHello(machine, master.members, link, hello);
    if (verdict === "prove") return void machine.send(link, { kind: "prove" });
    if ("code" in verdict) return this.refuse(link, hello, verdict);
    // None of these is a refusal for good, so an honest machine dials again.
    if (holdsAnotherSeat(machine, verdict)) {
      master.replace(link.fingerprint);
      master.remove(link.fingerprint, "left");
      return void link.close();
    }
    const leap = Math.max(0, (hello.returning?.promised.number ?? 0) - machine.epoch.number - 1);
    if (master.isBeingBarred(link.fingerprint) || !this.epochLeaps.take(machine.now(), leap)) {
      link.close();
      return "M1";
    }
    let member: Member;
    try {
      member = new Member(machine, link, hello, verdict, decodeValues(machine.rules.profile, hello.profile));
    } catch (error) {
      if (error instanceof MalformedError) return "D3";
      throw error;
    }
    const previous = master.members.get(link.fingerprint);
    if (previous && previous.hello.session !== hello.session) master.dismiss(previous, REPLACED);
    else if (previous) master.detach(previous);
    // It refuses older epochs, and has chosen this master all the same: a new number lets it keep its word.
    const promised = hello.returning?.promised ?? machine.epoch;
    const isPromisedAway = promised.number === machine.epoch.number && promised.master !== machine.fingerprint;
    if (isPromisedAway || promised.number > machine.epoch.number) master.beginEpoch(promised.number + 1);

    master.members.set(link.fingerprint, member);
    if (!member.seat) master.house.settleNames();
    link.setReceiveLimit(Stream.turns, MAX_COMMANDS_MESSAGE_BYTES);
    const hasContent = equalBytes(hello.contentHash, machine.content.hash);
    const byTurns = hasContent && canResumeByTurns(machine, hello);
    if (!hasContent) master.uploads.content.offer(link);
    const { epoch, takeovers, world } = machine;
    machine.send(link, {
      kind: "welcome",
      ...settingsFor(machine, member),
      epoch,
      takeovers,
      byTurns,
      turn: world!.turn,
    });
    master.chat.attached(member);
    master.audience.attached(member);
    master.introductions.attached(member);
    if (byTurns) {
      member.enter("catching-up");
      member.feed.start(hello.resume!.turn, master.broadcast);
    } else this.awaitSnapshot(member);
    master.attendance.attached(member);
    return undefined;
  }

  /** Has a member start again from a snapshot. */
  resync(member: Member): void {
    // One from before the desync would lead into it again, if it was the master's own state that changed.
    this.master.uploads.discardSnapshot();
    this.awaitSnapshot(member);
    this.machine.send(member.link, { kind: "resync", turn: this.machine.world!.turn });
  }

  noteProgress(member: Member, percent: number): RuleId | undefined {
    if (percent > 100) return "M5";
    member.progress = percent;
    if (percent === 0 && member.stage === "told") member.enter("queued");
    if (percent === 100 && member.stage === "downloading") member.enter("catching-up");
    if (percent === 100) member.progress = undefined;
    this.master.uploads.serveSoon();
    return undefined;
  }

  private refuse(link: Link, hello: Message<"hello">, rejection: Rejection): RuleId | undefined {
    const { machine, master } = this;
    if (rejection !== REPLACED || master.members.get(link.fingerprint)!.defendsPlace()) {
      machine.send(link, { kind: "refusal", ...rejection });
      machine.record?.({ kind: "refused", ...guestOf(link, hello), code: rejection.code, reason: rejection.reason });
    }
    link.close();
    return hello.joinKey && rejection.code === "unverified" ? "V3" : undefined;
  }

  private awaitSnapshot(member: Member): void {
    member.enter("told");
    member.feed.stop();
    member.queue = undefined;
    member.progress = 0;
    member.ranTurn = -1;
    member.trustedFromTurn = this.machine.world!.turn;
    this.master.pace?.discount(member.fingerprint);
    this.master.uploads.anticipate(member);
  }
}
