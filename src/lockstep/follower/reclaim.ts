import type { Link } from "../../link/link.ts";
import { isInLobby } from "../session/session.ts";
import type { Needs } from "../shared/context.ts";
import { MOST_SEATS_ASKED } from "../shared/peer-links.ts";
import { send } from "../shared/send.ts";

/** A link that comes and goes must not cost the others one takeover after another. A lobby has no play to disturb. */
const STEADY_IN_PLAY_MS = 30_000;
const STEADY_IN_LOBBY_MS = 1000;
const ASK_FOR_MS = 3000;

export type ReclaimDeps = Needs<"clock" | "peers" | "presence" | "self" | "settings" | "timeline">;

/** A host that follows another master asks for the lead again, since its saves and its address are the match's. */
export class Reclaim {
  private since: number;

  constructor(
    private readonly deps: ReclaimDeps,
    private readonly link: Link,
  ) {
    this.since = deps.clock.now();
  }

  review(isCaughtUp: boolean, now: number): void {
    const { peers, presence, self, settings, timeline } = this.deps;
    if (settings.config.host !== self.fingerprint) return;
    const { session, ownSeat: seat } = timeline;
    const dueAt = this.since + (isInLobby(session) ? STEADY_IN_LOBBY_MS : STEADY_IN_PLAY_MS);
    if (!isCaughtUp || !seat || now > dueAt + ASK_FOR_MS) this.since = now;
    if (now < dueAt || this.since === now) return;
    const others = session.roster.humans
      .filter((other) => other !== seat && other.fingerprint !== this.link.fingerprint)
      .filter((other) => presence.of(other.seat, now).silentMs === undefined)
      .map((other) => other.fingerprint);
    if (others.length > MOST_SEATS_ASKED) return;
    // The takeover may have come about because some of them cannot reach this peer.
    peers.ask(others, settings.config, () => ({ role: "following" }), now);
    const answered = new Set(peers.answers(now).map((answer) => answer.fingerprint));
    if (!others.every((other) => answered.has(other))) return;
    send(this.link, { kind: "reclaim" });
    this.since = now;
  }
}
