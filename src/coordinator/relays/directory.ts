import type { Log } from "../../platform/node/log.ts";
import {
  ANNOUNCE_EVERY_MS,
  type Announcement,
  decodeAnnouncement,
  encodeAnnouncement,
  MAX_CLOCK_DIFFERENCE_MS,
} from "./announcement.ts";

export const MAX_RELAYS = 256;
/** Two announcements may get lost. */
export const FORGET_AFTER_MS = 3 * ANNOUNCE_EVERY_MS + 500;
const MIN_READ_GAP_MS = 100;
/** A shared list that does not answer must not hold a player up. */
const READ_TIMEOUT_MS = 200;

/** Where the coordinators of a cluster share what they have heard from relays. Calls may reject. */
export interface SharedRelayList {
  post(id: number, text: string, ttlMs: number): Promise<void>;
  /** The texts that have not expired, in any order. */
  read(): Promise<string[]>;
}

interface Entry {
  readonly relay: Announcement;
  /** On this process's own clock. */
  readonly heardAt: number;
  /** Pipes given to it since, which its announcement does not count yet. */
  issued: number;
  isListed: boolean;
}

/** The relays that are up, and their loads. It answers from memory, so relays are handed out while the shared list is away. */
export class RelayDirectory {
  /** A silent relay's entry stays for as long as its announcements could be replayed. */
  private readonly entries = new Map<number, Entry>();
  private reading: { done: Promise<void>; startedAt: number } | undefined;

  constructor(
    private readonly sharedRelays: SharedRelayList | undefined,
    private readonly log: Log,
  ) {}

  get relays(): Announcement[] {
    return this.live().map(({ relay }) => relay);
  }

  announce(relay: Announcement): "noted" | "replayed" | "full" {
    const outcome = this.note(relay);
    // The store reports its own outages, and the next announcement makes up for this one.
    if (outcome === "noted")
      this.sharedRelays?.post(relay.id, encodeAnnouncement(relay), FORGET_AFTER_MS).catch(() => {});
    return outcome;
  }

  /** The least loaded relay that has room. A suspect is the last resort, and the latest suspect the very last. */
  choose(suspects: readonly number[]): number | undefined {
    const loadOf = ({ relay, issued }: Entry) => (relay.pipes + issued) / relay.maxPipes;
    const suspicionOf = ({ relay }: Entry) => suspects.lastIndexOf(relay.id);
    const [best] = this.live()
      .filter(({ relay }) => !relay.isDraining && relay.pipes < relay.maxPipes)
      .sort((a, b) => suspicionOf(a) - suspicionOf(b) || loadOf(a) - loadOf(b));
    if (best) best.issued++;
    return best?.relay.id;
  }

  /** Forgets silent relays, and takes in what other coordinators have heard. Never rejects. */
  refresh(): Promise<void> {
    const now = performance.now();
    for (const [id, entry] of this.entries) {
      const silentMs = now - entry.heardAt;
      if (entry.isListed && silentMs > FORGET_AFTER_MS) {
        entry.isListed = false;
        if (entry.relay.isDraining) this.log.info("a relay has left", { relay: id });
        else this.log.warn("a relay has gone silent", { relay: id });
      }
      if (silentMs > 2 * MAX_CLOCK_DIFFERENCE_MS) this.entries.delete(id);
    }
    if (!this.reading || now - this.reading.startedAt >= MIN_READ_GAP_MS) {
      this.reading = { done: this.readShared(), startedAt: now };
    }
    return this.reading.done;
  }

  private readShared(): Promise<void> {
    const { sharedRelays } = this;
    return new Promise((resolve) => {
      if (!sharedRelays) return resolve();
      setTimeout(resolve, READ_TIMEOUT_MS).unref();
      const noteAll = (texts: string[]): void => {
        for (const relay of texts.map(decodeAnnouncement)) if (relay) this.note(relay);
      };
      void sharedRelays
        .read()
        .then(noteAll, () => {})
        .then(resolve);
    });
  }

  private note(relay: Announcement): "noted" | "replayed" | "full" {
    const known = this.entries.get(relay.id);
    if (known && relay.at <= known.relay.at) return "replayed";
    if (!known?.isListed) {
      if (this.live().length >= MAX_RELAYS) return "full";
      const { id, url, host, port } = relay;
      this.log.info("a relay is up", { relay: id, url, host, port });
    }
    this.entries.set(relay.id, { relay, heardAt: performance.now(), issued: 0, isListed: true });
    return "noted";
  }

  private live(): Entry[] {
    const now = performance.now();
    return [...this.entries.values()].filter(({ heardAt }) => now - heardAt <= FORGET_AFTER_MS);
  }
}
