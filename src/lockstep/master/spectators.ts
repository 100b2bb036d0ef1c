import { TokenBucket } from "../../base/token-bucket.ts";
import type { LeaveReason } from "../../game/types.ts";
import { MAX_SPECTATORS } from "../../wire/limits.ts";
import type { NoticeKind, Spectator } from "../../wire/messages.ts";
import type { Needs } from "../shared/context.ts";
import { send } from "../shared/send.ts";
import type { Chat } from "./chat.ts";
import type { Member } from "./member.ts";
import type { Members } from "./members.ts";

/** A spectator without a link stays listed for this long, so that a takeover or a short outage is no news. */
const GRACE_MS = 10_000;
/** Keys cost nothing, so spectators' comings and goings must not crowd out the chat. */
const NOTICES_PER_SECOND = 0.5;
const NOTICE_BURST = 20;

interface Deps extends Needs<"clock" | "events" | "presence" | "settings" | "timeline"> {
  readonly chat: Chat;
  readonly members: Members;
}

/** Keeps every peer's list of who is watching up to date. */
export class Spectators {
  private readonly absentSince = new Map<string, number>();
  private readonly budget = new TokenBucket(NOTICES_PER_SECOND, NOTICE_BURST);

  constructor(private readonly deps: Deps) {
    deps.members.onDetach((member) => {
      if (!member.isSpectator || !member.hasArrived) return;
      deps.events.audited({ kind: "left", ...member.identity, seat: undefined, reason: "left" });
    });
  }

  attached({ link }: Member): void {
    send(link, { kind: "spectators", everyone: true, here: [...this.deps.presence.spectators.values()], gone: [] });
  }

  /** Without a reason it goes unannounced. */
  remove(key: string, reason?: LeaveReason): void {
    const spectator = this.deps.presence.spectators.get(key);
    if (!spectator) return;
    this.absentSince.delete(key);
    this.publish([], [key]);
    if (reason) this.notify(reason, spectator);
  }

  review(now: number): void {
    const { members, presence, settings, timeline } = this.deps;
    const { spectators } = presence;
    const { roster } = timeline.session;
    for (const key of spectators.keys()) {
      const member = members.get(key);
      if (member) this.absentSince.delete(key);
      else if (!this.absentSince.has(key)) this.absentSince.set(key, now);
      if (member?.isSpectator === false || roster.heldBy(key)) this.remove(key);
      else if (now - (this.absentSince.get(key) ?? now) > GRACE_MS) this.remove(key, "timed out");
    }
    const changed: Spectator[] = [];
    let room = MAX_SPECTATORS - spectators.size;
    for (const member of members) {
      const { fingerprint: key, name } = member;
      if (!member.isSpectator || !member.hasArrived || roster.heldBy(key)) continue;
      const { identity } = member;
      const rights = { admin: settings.lists.isAdmin(identity), muted: settings.lists.isMuted(identity) };
      const spectator = { key, name, verified: identity.verified, ...rights };
      const before = spectators.get(key);
      if (before ? JSON.stringify(before) === JSON.stringify(spectator) : room-- <= 0) continue;
      changed.push(spectator);
      if (!before) this.notify("joined", spectator);
      else if (before.admin !== spectator.admin) this.notify(spectator.admin ? "promoted" : "demoted", spectator);
    }
    if (changed.length > 0) this.publish(changed, []);
  }

  private publish(here: Spectator[], gone: string[]): void {
    const { events, members, presence } = this.deps;
    const news = { kind: "spectators", everyone: false, here, gone } as const;
    presence.updateSpectators(news);
    members.tell(news);
    events.changed();
  }

  private notify(kind: NoticeKind, { name }: Spectator): void {
    const isOwnDoing = kind === "joined" || kind === "left" || kind === "timed out";
    if (!isOwnDoing || this.budget.take(this.deps.clock.now())) this.deps.chat.notify(kind, name, undefined);
  }
}
