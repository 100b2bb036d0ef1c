import type { Timer } from "../../base/timer.ts";
import type { Needs } from "../shared/context.ts";
import { REPEAT_AFTER_MS } from "../shared/repeats.ts";
import type { Members } from "./members.ts";
import { Broadcast, type TurnFeed } from "./turn-feed.ts";

const HEARTBEAT_LEAST_MS = 90;
const HEARTBEAT_MOST_MS = 500;

interface Deps extends Needs<"clock" | "epochs" | "timeline"> {
  readonly members: Members;
}

/** Sends the newest turns to every member, repeats them at once on lossy links, and to all while no new one comes. */
export class Fanout {
  broadcast: Broadcast;
  private sentAt = Number.NEGATIVE_INFINITY;
  private repeating: { feed: TurnFeed; left: number }[] = [];
  private readonly timer: Timer;

  constructor(private readonly deps: Deps) {
    this.broadcast = new Broadcast(deps.timeline.log, deps.epochs, deps.clock.now());
    this.timer = deps.clock.timer(() => this.repeat());
  }

  /** The log has a new turn. */
  sealed(at: number): void {
    this.repeating = [];
    this.broadcast = new Broadcast(this.deps.timeline.log, this.deps.epochs, at);
  }

  isHeartbeatDue(isBlocked: boolean, now: number): boolean {
    const { intervalMs, period } = this.deps.timeline.session;
    const heartbeatMs = isBlocked ? 0 : Math.min(HEARTBEAT_MOST_MS, 1.5 * period * intervalMs);
    return now - this.sentAt >= Math.max(HEARTBEAT_LEAST_MS, heartbeatMs);
  }

  /** Says whether a turn is left over that has to travel as a download. */
  send(): boolean {
    const { clock, members, timeline } = this.deps;
    let hasLargeTurns = false;
    this.sentAt = clock.now();
    for (const { feed, hasWorld, stage } of members) {
      if (feed.isSpared(!hasWorld || feed.isDownloading, this.sentAt)) continue;
      const left = feed.send(this.broadcast, timeline.session, this.sentAt);
      if (left > 0 && hasWorld) this.repeating.push({ feed, left });
      if (stage === "downloading" || feed.isDownloading) feed.streamAll(this.broadcast);
      hasLargeTurns ||= feed.hasLargeTurns;
    }
    if (this.repeating.length > 0) this.timer.setIn(REPEAT_AFTER_MS);
    return hasLargeTurns;
  }

  stop(): void {
    this.timer.stop();
  }

  private repeat(): void {
    for (const { feed } of this.repeating) feed.repeat(this.broadcast, this.deps.timeline.session.period);
    this.repeating = this.repeating.filter((entry) => --entry.left > 0);
    if (this.repeating.length > 0) this.timer.setIn(REPEAT_AFTER_MS);
  }
}
