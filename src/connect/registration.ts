import type { Platform } from "../base/platform.ts";
import { cleanText } from "../base/text.ts";
import { Timer } from "../base/timer.ts";
import { TokenBucket } from "../base/token-bucket.ts";
import {
  type CoordinatorMessage,
  type Listing,
  MAX_DESCRIPTION_LENGTH,
  MAX_ELAPSED_MS,
  MAX_GAME_TEXT_LENGTH,
  MAX_TAG_LENGTH,
  MAX_TAGS,
  MAX_TITLE_LENGTH,
  type MachineMessage,
} from "../wire/coordinator.ts";
import { MAX_NAME_LENGTH, MAX_PLAYERS } from "../wire/limits.ts";
import type { CoordinatorConnection } from "./coordinator-connection.ts";

const CLAIM_GAP_MS = 500;
const CLAIM_BURST = 6;
const REFUSED_RETRY_MS = 2000;
/** The coordinator runs a listing's clock on by itself, and is corrected when it is this far out. */
const MAX_CLOCK_DRIFT_MS = 5000;

/** A master's request to be found under an invite code. */
export interface Claim {
  /** The owner's secret or the successors', as `isOwner` says. */
  secret: Uint8Array;
  isOwner: boolean;
  matchId: string;
  /** The fingerprints of those who may inherit the code. */
  seats: string[];
  port: number | null;
  listing: Listing;
}

export interface RegistrationResult {
  accepted: boolean;
  reason?: string;
  /** It was refused because only an account may publish a game. */
  needsAccount?: true;
  reachability: "direct" | "behind-router" | "unknown";
}

/** Keeps the coordinator's copy of a claim equal to the wanted one, with as few messages as that takes. */
export class Registration {
  private wanted: { claim: Claim; at: number } | undefined;
  private sent: { summary: string; elapsedMs: number; at: number } | undefined;
  private retryAt = Number.POSITIVE_INFINITY;
  private lastResult = "";
  private permit: Uint8Array | undefined;
  private readonly allowance = new TokenBucket(1000 / CLAIM_GAP_MS, CLAIM_BURST);
  private readonly timer: Timer;

  constructor(
    private readonly platform: Platform,
    private readonly connection: CoordinatorConnection,
    private readonly report: (result: RegistrationResult) => void,
  ) {
    this.timer = new Timer(platform, () => this.update());
  }

  get isWanted(): boolean {
    return this.wanted !== undefined;
  }

  set(claim: Claim | undefined): void {
    this.wanted = claim && { claim, at: this.platform.now() };
    if (claim) {
      this.update();
    } else if (this.sent) {
      this.connection.send({ kind: "release" });
      this.forget();
    }
  }

  /** The claim leaves before anything else, so that a host which answers a ping is known to hold its code. */
  connected(): void {
    this.forget();
    this.update(true);
  }

  receive({ accepted, reason, reachability, needsAccount, permit }: CoordinatorMessage<"registered">): void {
    if (!this.sent) return;
    this.permit = permit ?? this.permit;
    this.retryAt = accepted ? Number.POSITIVE_INFINITY : this.platform.now() + REFUSED_RETRY_MS;
    this.timer.setBy(this.retryAt);
    const result = {
      accepted,
      reachability,
      ...(reason !== undefined && { reason: cleanText(reason) }),
      ...(needsAccount && { needsAccount }),
    };
    if (JSON.stringify(result) === this.lastResult) return;
    this.lastResult = JSON.stringify(result);
    this.report(result);
  }

  close(): void {
    this.timer.stop();
  }

  private forget(): void {
    this.sent = undefined;
    this.lastResult = "";
  }

  private update(isUrgent = false): void {
    if (!this.wanted || !this.connection.welcome) return;
    const now = this.platform.now();
    const message = messageFor(this.wanted.claim);
    const { listing } = message;
    const summary = JSON.stringify([
      message.secret.join(),
      { ...message, secret: 0, listing: { ...listing, elapsedMs: 0 } },
    ]);
    const runSince = (at: number): number => (listing.isRunning ? now - at : 0);
    listing.elapsedMs = clamp(listing.elapsedMs + runSince(this.wanted.at), MAX_ELAPSED_MS);
    const isKnown =
      this.sent?.summary === summary &&
      Math.abs(this.sent.elapsedMs + runSince(this.sent.at) - listing.elapsedMs) < MAX_CLOCK_DRIFT_MS;
    if (isKnown && now < this.retryAt) {
      this.timer.setBy(this.retryAt);
    } else if (isUrgent || this.allowance.take(now)) {
      this.sent = { summary, elapsedMs: listing.elapsedMs, at: now };
      this.retryAt = Number.POSITIVE_INFINITY;
      this.connection.send({ ...message, permit: this.permit });
    } else {
      this.timer.setIn(CLAIM_GAP_MS);
    }
  }
}

/** Cut to the wire's limits. A game that nobody may see tells the coordinator nothing that only a list would show. */
function messageFor({ secret, isOwner, matchId, seats, port, listing }: Claim): MachineMessage<"claim"> {
  const { isPublic, isShownToFriends } = listing;
  const isShown = isPublic || isShownToFriends;
  const shown = isShown ? listing : { title: "", description: "", tags: [], players: [], elapsedMs: 0 };
  return {
    kind: "claim",
    secret,
    isOwner,
    matchId,
    seats: seats.slice(0, MAX_PLAYERS),
    port: port || undefined,
    listing: {
      game: listing.game.slice(0, MAX_GAME_TEXT_LENGTH),
      version: listing.version.slice(0, MAX_GAME_TEXT_LENGTH),
      scenario: listing.scenario >>> 0,
      isPublic,
      isShownToFriends,
      title: shown.title.slice(0, MAX_TITLE_LENGTH),
      description: shown.description.slice(0, MAX_DESCRIPTION_LENGTH),
      tags: shown.tags.slice(0, MAX_TAGS).map((tag) => tag.slice(0, MAX_TAG_LENGTH)),
      players: shown.players.slice(0, MAX_PLAYERS).map((name) => name.slice(0, MAX_NAME_LENGTH)),
      maxPlayers: clamp(listing.maxPlayers, MAX_PLAYERS),
      elapsedMs: shown.elapsedMs,
      isRunning: isShown && listing.isRunning,
      hasPassword: listing.hasPassword,
    },
  };
}

function clamp(value: number, max: number): number {
  return Math.max(0, Math.min(max, Math.round(value) || 0));
}
