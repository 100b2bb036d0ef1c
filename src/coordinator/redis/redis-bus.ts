// Each coordinator subscribes to a channel for every machine that it has. So Redis does the routing, says how many heard a
// question, and forgets a dead coordinator's machines with its connection.

import { randomUUID } from "node:crypto";
import type { Log } from "../../platform/node/log.ts";
import type { HolderStatus } from "../invite-registry.ts";
import type { BusMessage, MessageBus, Subscribers } from "../message-bus.ts";
import type { Membership } from "./membership.ts";
import { BATCH, PREFIX } from "./scripts.ts";

/** A machine has a second to answer its ping, and the one that asks waits two and a half. */
const ANSWER_TIMEOUT_MS = 1800;
/** Where several coordinators have a machine, as while it moves, the answer that comes first here counts. */
const PRECEDENCE: readonly HolderStatus[] = ["claiming", "released", "unknown", "absent", "unconnected"];

/** Any coordinator that has the machine says that it does not claim this one. */
const NO_CODE = "";

type Body =
  | Exclude<BusMessage, { kind: "signal" }>
  | { readonly kind: "signal"; readonly from: string; readonly fromHost: string; readonly base64: string }
  | { readonly kind: "ask"; readonly id: number; readonly code: string }
  | { readonly kind: "answer"; readonly id: number; readonly attendance: HolderStatus };

export class RedisBus implements MessageBus {
  private readonly name = randomUUID();
  private readonly prefix: string;
  private subscribers: Subscribers | undefined;
  private readonly questions = new Map<number, (attendance: HolderStatus) => void>();
  private lastId = 0;

  constructor(
    private readonly membership: Membership,
    log: Log,
  ) {
    const { subscriber } = membership;
    // Channels, unlike keys, are common to all of a server's databases.
    this.prefix = `${PREFIX}${subscriber.options.db}:to:`;
    subscriber.on("message", (channel: string, text: string) => {
      if (!channel.startsWith(this.prefix)) return;
      this.receive(channel.slice(this.prefix.length), text).catch((error) =>
        log.error("a message from another coordinator failed", { error }),
      );
    });
    membership.subscribe = async () => {
      const channels = [this.name, ...(this.subscribers?.fingerprints() ?? [])].map((name) => this.prefix + name);
      const batches = [];
      while (channels.length > 0) batches.push(subscriber.subscribe(...channels.splice(0, BATCH)));
      await Promise.all(batches);
    };
  }

  serve(subscribers: Subscribers): void {
    this.subscribers = subscribers;
  }

  async enter(fingerprint: string): Promise<void> {
    await this.membership.use(() => this.membership.subscriber.subscribe(this.prefix + fingerprint));
  }

  leave(fingerprint: string): void {
    // It fails only with the connection, which takes its subscriptions along.
    this.membership.subscriber.unsubscribe(this.prefix + fingerprint).catch(() => {});
  }

  send(fingerprint: string, note: BusMessage): void {
    if (note.kind !== "signal") {
      this.post(fingerprint, note);
    } else {
      const { payload, ...rest } = note;
      this.post(fingerprint, { ...rest, base64: Buffer.from(payload).toString("base64") });
    }
  }

  holderStatus(fingerprint: string, code: string): Promise<HolderStatus> {
    const id = ++this.lastId;
    return new Promise((resolve) => {
      const answers: HolderStatus[] = [];
      let hearers = Number.POSITIVE_INFINITY;
      const settle = (attendance: HolderStatus): void => {
        clearTimeout(deadline);
        this.questions.delete(id);
        resolve(attendance);
      };
      const review = (): void => {
        const best = PRECEDENCE.find((attendance) => answers.includes(attendance)) ?? "unconnected";
        if (best === "claiming" || answers.length >= hearers) settle(best);
      };
      const deadline = setTimeout(settle, ANSWER_TIMEOUT_MS, "unknown");
      this.questions.set(id, (attendance) => {
        answers.push(attendance);
        review();
      });
      this.publish(fingerprint, { kind: "ask", id, code }).then(
        (count) => {
          hearers = count;
          review();
        },
        () => settle("unknown"),
      );
    });
  }

  /** A coordinator whose computer has vanished stays subscribed for a while, but does not answer. */
  async isElsewhere(fingerprint: string): Promise<boolean> {
    return (await this.holderStatus(fingerprint, NO_CODE)) === "absent";
  }

  private post(to: string, body: Body): void {
    this.publish(to, body).catch(() => {});
  }

  private publish(to: string, body: Body): Promise<number> {
    const text = JSON.stringify([this.name, body]);
    return this.membership.use(() => this.membership.commands.publish(this.prefix + to, text));
  }

  private async receive(to: string, text: string): Promise<void> {
    const [sender, body]: [string, Body] = JSON.parse(text);
    const others = sender === this.name ? undefined : this.subscribers;
    if (body.kind === "answer") {
      this.questions.get(body.id)?.(body.attendance);
    } else if (body.kind === "ask") {
      const attendance = (await others?.localHolderStatus(to, body.code)) ?? "unconnected";
      this.post(sender, { kind: "answer", id: body.id, attendance });
    } else {
      others?.deliver(to, body.kind === "signal" ? { ...body, payload: Buffer.from(body.base64, "base64") } : body);
    }
  }
}
