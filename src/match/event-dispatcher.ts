import type { LockstrideError } from "../base/errors.ts";
import type { Platform } from "../base/platform.ts";
import { cleanText } from "../base/text.ts";
import { callSafely, Listeners, QueuedListeners } from "../game/listeners.ts";
import type { AnyGame } from "../game/types.ts";
import type { Link } from "../link/link.ts";
import type { AuditRecord } from "../lockstep/shared/audit.ts";
import type { PeerEvents } from "../lockstep/shared/events.ts";
import type { Joined } from "../lockstep/shared/membership.ts";
import type { JoinProgress } from "../options/options.ts";
import type { Message } from "../wire/messages.ts";
import type { MatchEvents, PredictedEvents } from "./match.ts";

export const EVENT_NAMES = [
  "tick",
  "reset",
  "event",
  "rejected",
  "undone",
  "desync",
  "status",
  "players",
  "options",
  "chat",
  "notice",
  "spectators",
  "skip",
  "closed",
] as const;

/** For the parts of a match that are built around its peer. They are called at once, in the middle of its work. */
interface Signals {
  changed(): void;
  joined(joined: Joined): void;
  /** The listeners are about to be called, or the last event is about to be queued. */
  settling(): void;
  closed(cause: LockstrideError): void;
  audited(record: AuditRecord): void;
  reply(reply: Message<"reply">): void;
  asked(link: Link, line: string, reply: (text: string) => void): void;
  desync(report: Message<"report">): void;
  undone(): void;
}

const SIGNAL_NAMES = [
  "changed",
  "joined",
  "settling",
  "closed",
  "audited",
  "reply",
  "asked",
  "desync",
  "undone",
] as const;

/** Turns what a peer does into the match's events. */
export class EventDispatcher implements PeerEvents {
  readonly listeners: QueuedListeners<MatchEvents<AnyGame>>;
  readonly predicted: QueuedListeners<PredictedEvents<AnyGame>>;
  /** A prediction raises those. Otherwise they follow the confirmed ones. */
  isPredicted = false;
  readonly signals = new Listeners<Signals>(SIGNAL_NAMES);
  /** The lobby's, once there is one. */
  uploaded?: PeerEvents["uploaded"];
  private eventCount = 0;
  private hasJoined = false;

  constructor(
    private readonly platform: Pick<Platform, "warn">,
    private readonly hasState: () => boolean,
    /** Once it has joined, for new content alone. */
    private readonly onProgress: ((progress: JoinProgress) => void) | undefined,
  ) {
    this.listeners = new QueuedListeners(platform, EVENT_NAMES);
    this.predicted = new QueuedListeners(platform, ["tick", "event", "cancelled", "corrected"], this.listeners.queue);
  }

  ticked(tick: number): void {
    this.listeners.add("tick", tick);
    if (!this.isPredicted) this.predicted.add("tick", tick);
  }

  reset(): void {
    if (this.hasState()) this.listeners.add("reset");
  }

  undone(): void {
    this.signals.emit("undone");
  }

  emitted(event: unknown): void {
    this.listeners.add("event", event);
    if (!this.isPredicted) this.predicted.add("event", event, ++this.eventCount);
  }

  rejected(name: string, args: unknown, reason: string): void {
    this.listeners.add("rejected", { name, args, reason });
  }

  changed(): void {
    this.signals.emit("changed");
  }

  heard(message: Message<"said" | "skip" | "report" | "reply">): void {
    if (message.kind === "reply") this.signals.emit("reply", message);
    else if (message.kind === "report") this.signals.emit("desync", message);
    else if (message.kind === "skip") this.listeners.add("skip", cleanText(message.label));
    else if (message.notice) {
      this.listeners.add("notice", { kind: message.notice, name: cleanText(message.name), seat: message.seat ?? null });
    } else {
      const { seat = null, name, text, to = null } = message;
      this.listeners.add("chat", { seat, name: cleanText(name), text: cleanText(text), to });
    }
  }

  progress(stage: JoinProgress["stage"], fraction: number, isContent?: boolean): void {
    const { onProgress, platform } = this;
    if (onProgress && (isContent || !this.hasJoined))
      this.listeners.enqueue(() => callSafely(platform, "onProgress", () => onProgress({ stage, fraction })));
  }

  asked(link: Link, line: string, reply: (text: string) => void): void {
    this.signals.emit("asked", link, line, reply);
  }

  audited(record: AuditRecord): void {
    this.signals.emit("audited", record);
  }

  joined(joined: Joined): void {
    this.hasJoined = true;
    this.signals.emit("joined", joined);
  }

  closed(cause: LockstrideError): void {
    try {
      this.signals.emit("closed", cause);
      this.signals.emit("settling");
    } finally {
      this.listeners.add("closed", cause.message, cause);
    }
  }

  deliver(): void {
    try {
      this.signals.emit("settling");
    } finally {
      this.listeners.deliver();
    }
  }
}
