import type { Link } from "../../link/link.ts";
import type { Machine } from "../machine.ts";
import { MOST_SEATS_ASKED } from "../succession/election.ts";

/** A link that comes and goes must not cost the others one takeover after another. A lobby has no play to disturb. */
const STEADY_IN_PLAY_MS = 30_000;
const STEADY_IN_LOBBY_MS = 1000;
const ASK_FOR_MS = 3000;

/** A host that follows another master asks for the lead again, since its saves and its address are the match's. */
export class Reclaim {
  private since: number;

  constructor(
    private readonly machine: Machine,
    private readonly link: Link,
  ) {
    this.since = machine.now();
  }

  review(isCaughtUp: boolean, now: number): void {
    const { charter, fingerprint, peers, presence, seat, world } = this.machine;
    if (charter!.host !== fingerprint) return;
    const isInLobby = ["lobby", "gathering"].includes(world!.controls.phase);
    const dueAt = this.since + (isInLobby ? STEADY_IN_LOBBY_MS : STEADY_IN_PLAY_MS);
    if (!isCaughtUp || !seat || now > dueAt + ASK_FOR_MS) this.since = now;
    if (now < dueAt || this.since === now) return;
    const others = world!.roster.humans
      .filter((other) => other !== seat && other.fingerprint !== this.link.fingerprint)
      .filter((other) => presence.of(other.seat, now).silentMs === undefined)
      .map((other) => other.fingerprint);
    if (others.length > MOST_SEATS_ASKED) return;
    // The takeover may have come about because some of them cannot reach this machine.
    peers.ask(others, now);
    const answered = new Set(peers.answers(now).map((answer) => answer.fingerprint));
    if (!others.every((other) => answered.has(other))) return;
    this.machine.send(this.link, { kind: "reclaim" });
    this.since = now;
  }
}
