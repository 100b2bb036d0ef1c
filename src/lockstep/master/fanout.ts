import type { Needs } from "../shared/context.ts";
import type { Members } from "./members.ts";
import { Broadcast } from "./turn-feed.ts";

const HEARTBEAT_LEAST_MS = 90;
const HEARTBEAT_MOST_MS = 500;

interface Deps extends Needs<"clock" | "epochs" | "timeline"> {
  readonly members: Members;
}

/** Sends the newest turns to every member, and repeats them while no new one comes. */
export class Fanout {
  broadcast: Broadcast;
  private sentAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly deps: Deps) {
    this.broadcast = new Broadcast(deps.timeline.log, deps.epochs, deps.clock.now());
  }

  /** The log has a new turn. */
  sealed(at: number): void {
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
    const { period } = timeline.session;
    let hasLargeTurns = false;
    this.sentAt = clock.now();
    for (const { feed, hasWorld, stage } of members) {
      if (feed.isSpared(!hasWorld || feed.isDownloading, this.sentAt)) continue;
      feed.send(this.broadcast, period);
      if (stage === "downloading" || feed.isDownloading) feed.streamAll(this.broadcast);
      hasLargeTurns ||= feed.hasLargeTurns;
    }
    return hasLargeTurns;
  }
}
