import { TokenBucket } from "../../base/token-bucket.ts";
import type { LeaveReason } from "../../game/types.ts";
import { MAX_SPECTATORS } from "../../wire/limits.ts";
import type { NoticeKind, Spectator } from "../../wire/messages.ts";
import type { Machine } from "../machine.ts";
import type { Master } from "./master.ts";
import type { Member } from "./member.ts";

/** A spectator without a link stays listed for this long, so that a takeover or a short outage is no news. */
const GRACE_MS = 10_000;
/** Keys cost nothing, so spectators' comings and goings must not crowd out the chat. */
const NOTICES_PER_SECOND = 0.5;
const NOTICE_BURST = 20;

/** Keeps every machine's list of who is watching up to date. */
export class Audience {
  private readonly absentSince = new Map<string, number>();
  private readonly budget = new TokenBucket(NOTICES_PER_SECOND, NOTICE_BURST);

  constructor(
    private readonly machine: Machine,
    private readonly master: Master,
  ) {}

  attached({ link }: Member): void {
    this.machine.send(link, { kind: "audience", everyone: true, here: [...this.machine.audience.values()], gone: [] });
  }

  /** Without a reason it goes unannounced. */
  remove(key: string, reason?: LeaveReason): void {
    const spectator = this.machine.audience.get(key);
    if (!spectator) return;
    this.machine.audience.delete(key);
    this.absentSince.delete(key);
    this.tell([], [key]);
    if (reason) this.notify(reason, spectator);
  }

  review(now: number): void {
    const { audience, lists, world } = this.machine;
    const { members } = this.master;
    for (const key of audience.keys()) {
      const member = members.get(key);
      if (member) this.absentSince.delete(key);
      else if (!this.absentSince.has(key)) this.absentSince.set(key, now);
      if (member?.isSpectator === false || world!.roster.heldBy(key)) this.remove(key);
      else if (now - (this.absentSince.get(key) ?? now) > GRACE_MS) this.remove(key, "timed out");
    }
    const changed: Spectator[] = [];
    for (const member of members.values()) {
      const { fingerprint: key, name } = member;
      if (!member.isSpectator || !member.hasArrived || world!.roster.heldBy(key)) continue;
      const { visitor } = member;
      const { verified } = visitor;
      const spectator = { key, name, verified, admin: lists.isAdmin(visitor), muted: lists.isMuted(visitor) };
      const before = audience.get(key);
      if (before ? JSON.stringify(before) === JSON.stringify(spectator) : audience.size >= MAX_SPECTATORS) continue;
      audience.set(key, spectator);
      changed.push(spectator);
      if (!before) this.notify("joined", spectator);
      else if (before.admin !== spectator.admin) this.notify(spectator.admin ? "promoted" : "demoted", spectator);
    }
    if (changed.length > 0) this.tell(changed, []);
  }

  private tell(here: Spectator[], gone: string[]): void {
    this.master.tell(this.master.members.values(), { kind: "audience", everyone: false, here, gone });
    this.machine.events.changed();
  }

  private notify(kind: NoticeKind, { name }: Spectator): void {
    const isOwnDoing = kind === "joined" || kind === "left" || kind === "timed out";
    if (!isOwnDoing || this.budget.take(this.machine.now())) this.master.chat.notify(kind, name, undefined);
  }
}
