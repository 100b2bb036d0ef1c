import { invalidOption, type LockstrideError } from "../base/errors.ts";
import { cleanText } from "../base/text.ts";
import type { Channel, Web } from "../base/web.ts";
import { webSocketUrl } from "../connect/coordinator-url.ts";
import { fleetAuthorization } from "../coordinator/secret.ts";
import type { Log } from "../platform/node/log.ts";
import { nodeWeb, openChannel } from "../platform/node/web.ts";
import { COORDINATOR_VERSION } from "../wire/coordinator.ts";
import { FLEET_PATH, type FromFleet, fromFleet, STATUS_EVERY_MS, type ToFleet, toFleet } from "../wire/fleet-socket.ts";

const MAX_SILENCE_MS = 3 * STATUS_EVERY_MS;
const RETRY_MS = 500;

export type Placed = Omit<FromFleet<"placed">, "holder" | "kind">;

interface Deps {
  readonly coordinator: URL;
  readonly fleetSecret: string;
  readonly log: Log;
  status(): FromFleet<"status">;
  place(placement: ToFleet<"place">): Promise<Placed>;
}

/** A fleet's connection to its coordinator, which it keeps making again until it is closed. */
export class CoordinatorLink {
  /** For the matches. It shows the secret to the coordinator alone, and to no relay elsewhere. */
  readonly web: Web;
  /** This machine's IP address, as the coordinator saw it last. */
  seenAs: string | undefined;
  isAccepted = false;
  private channel: Channel | undefined;
  private timer: NodeJS.Timeout | undefined;
  private beats: NodeJS.Timeout | undefined;
  private sent = "";
  private failure: string | undefined;
  private settleStart: ((refusal: LockstrideError | undefined) => void) | undefined;

  constructor(private readonly deps: Deps) {
    const own = webSocketUrl(deps.coordinator, "");
    const headers = { authorization: fleetAuthorization(deps.fleetSecret) };
    this.web = {
      ...nodeWeb,
      openChannel: (url, events) => openChannel(url, events, url.startsWith(own) ? headers : {}),
    };
  }

  /** Rejects if the coordinator refuses this fleet. One that is not there yet is waited for meanwhile. */
  start(): Promise<void> {
    this.beats = setInterval(() => this.announce(true), STATUS_EVERY_MS);
    this.dial();
    return new Promise((resolve, reject) => {
      this.settleStart = (refusal) => {
        this.settleStart = undefined;
        if (refusal) reject(refusal);
        else resolve();
      };
    });
  }

  /** Cheap to call often: without `always`, only a change is sent. */
  announce(always = false): void {
    if (!this.channel) return;
    const status = this.deps.status();
    const summary = `${status.offers} ${status.freeMatches} ${status.isDraining}`;
    if (always || summary !== this.sent) this.channel.send(fromFleet.encode(status));
    this.sent = summary;
  }

  close(): void {
    clearInterval(this.beats);
    this.disconnect();
  }

  private dial(): void {
    this.channel = this.web.openChannel(webSocketUrl(this.deps.coordinator, FLEET_PATH), {
      opened: () => this.announce(true),
      message: (bytes) => this.receive(toFleet.decode(bytes)),
      closed: (cause) => this.fail(cause),
    });
    this.timer = setTimeout(() => this.fail("it does not answer"), MAX_SILENCE_MS);
  }

  private receive(message: ToFleet | undefined): void {
    const { channel, deps } = this;
    this.timer!.refresh();
    if (!message || (message.kind === "accepted" && message.version !== COORDINATOR_VERSION)) {
      this.refused("It speaks another version of Lockstride's protocol. Update the older one.");
    } else if (message.kind === "refused") {
      this.refused(cleanText(message.reason));
    } else if (message.kind === "place") {
      void deps.place(message).then((placed) => {
        channel!.send(fromFleet.encode({ kind: "placed", holder: message.holder, ...placed }));
        this.announce(!placed.isRunning);
      });
    } else {
      if (!this.isAccepted)
        deps.log.info(`the coordinator at ${deps.coordinator.href} has accepted this fleet`, { event: "accepted" });
      this.isAccepted = true;
      this.seenAs = message.seenAs;
      this.failure = undefined;
      this.settleStart?.(undefined);
    }
  }

  private refused(reason: string): void {
    const refusal = invalidOption(`The coordinator at ${this.deps.coordinator.href} refuses this fleet. ${reason}`);
    if (this.settleStart) this.settleStart(refusal);
    else this.fail(`it refuses this fleet. ${reason}`);
  }

  private fail(cause: string): void {
    const { coordinator, log } = this.deps;
    this.disconnect();
    if (cause !== this.failure) {
      log.warn(
        `The coordinator at ${coordinator.href} is out of reach (${cause}). Running matches go on, and the fleet keeps trying.`,
      );
    }
    this.failure = cause;
    this.timer = setTimeout(() => this.dial(), RETRY_MS * (1 + Math.random()));
    this.settleStart?.(undefined);
  }

  private disconnect(): void {
    clearTimeout(this.timer);
    this.channel?.close();
    this.channel = undefined;
    this.isAccepted = false;
  }
}
