import { MAX_PLAYERS, MAX_SPECTATORS } from "../../wire/limits.ts";
import type { Needs } from "../shared/context.ts";
import type { Member } from "./member.ts";

/** How long a peer must have agreed with the match. Rare checksums of the whole state lengthen it. */
const LEAST_SECONDS = 5;
const MOST_SECONDS = 60;
/** Past this many, those without a link are forgotten. */
const MAX_STANDINGS = 2 * (MAX_PLAYERS + MAX_SPECTATORS);

interface Standing {
  readonly incarnation: number;
  /** It joined under this master, as opposed to coming back to it from another. */
  readonly isFirstMaster: boolean;
  agreedTicks: number;
  lastTick?: number | undefined;
  /** Whose repair was ordered. If its link ended before the snapshot came, there was none. */
  repaired?: Member;
}

/** Tells the peers that have shown that they run the same rules from those that have not yet. */
export class Probation {
  private readonly standings = new Map<string, Standing>();
  private readonly neededTicks: number;

  constructor(private readonly deps: Needs<"capture" | "directory" | "endpoint" | "rules">) {
    const { checksumEvery, tickRate } = deps.rules;
    this.neededTicks = Math.max(LEAST_SECONDS * tickRate, Math.min(checksumEvery, MOST_SECONDS * tickRate));
  }

  isProven(member: Member): boolean {
    return this.standingOf(member).agreedTicks >= this.neededTicks;
  }

  agreed(member: Member, tick: number): void {
    const standing = this.standingOf(member);
    standing.agreedTicks += Math.max(0, tick - (standing.lastTick ?? tick));
    standing.lastTick = tick;
  }

  /** Starts a peer's time again. False for a newcomer that differs straight away, or again: it has other rules. */
  allowsRepair(member: Member): boolean {
    if (this.isProven(member) || this.deps.capture.wasTamperedWith) return true;
    const standing = this.standingOf(member);
    if (standing.isFirstMaster && (standing.repaired?.hasWorld || member.stage === "differing")) return false;
    Object.assign(standing, { agreedTicks: 0, lastTick: undefined, repaired: member });
    return true;
  }

  /** It outlasts the member's link, but not its process. */
  private standingOf({ fingerprint, hello: { incarnation, returning } }: Member): Standing {
    const { standings } = this;
    const known = standings.get(fingerprint);
    if (known?.incarnation === incarnation) return known;
    const wasProven = returning && this.deps.directory.contacts.get(fingerprint)?.isProven;
    const standing = { incarnation, isFirstMaster: !returning, agreedTicks: wasProven ? this.neededTicks : 0 };
    if (standings.size >= MAX_STANDINGS) {
      const linked = new Set(Array.from(this.deps.endpoint.links, (link) => link.fingerprint));
      for (const other of standings.keys()) if (!linked.has(other)) standings.delete(other);
    }
    standings.set(fingerprint, standing);
    return standing;
  }
}
