// The first coordinator to find the matchmaker's post empty takes it. A coordinator counts as alive while it is a member
// and has its subscription, so one that is killed is replaced within a beat.

import type { Log } from "../../platform/node/log.ts";
import type { FromMatchmaker, MatchmakerBus, MatchmakerEvents, ToMatchmaker } from "../matchmaking/contract.ts";
import type { Membership } from "./membership.ts";
import { BATCH, PREFIX } from "./scripts.ts";

/** A term is the time at which it began, so that it rises even where Redis has lost its data. */
interface Term {
  readonly number: number;
  readonly leader: string;
  /** This coordinator's membership. */
  readonly own: string;
}

type Batch = [term: number, origin: string, asked: ToMatchmaker[], answered: FromMatchmaker[]];

export class RedisMatchmakerBus implements MatchmakerBus {
  private readonly prefix: string;
  private events: MatchmakerEvents | undefined;
  private term: Term | undefined;
  private subscribedAs: string | undefined;
  /** By the coordinator that each is for. */
  private readonly batches = new Map<string, Batch>();

  constructor(
    private readonly membership: Membership,
    log: Log,
  ) {
    const { subscriber } = membership;
    this.prefix = `${PREFIX}${subscriber.options.db}:matchmaking:`;
    subscriber.on("message", (channel: string, text: string) => {
      try {
        if (channel === this.prefix + this.subscribedAs) this.receive(JSON.parse(text));
      } catch (error) {
        log.error("a message from another coordinator failed", { error });
      }
    });
    membership.onBeat.push(() => this.elect());
  }

  get isReady(): boolean {
    return this.membership.isMember;
  }

  serve(events: MatchmakerEvents): void {
    this.events = events;
  }

  ask(message: ToMatchmaker): void {
    if (this.term) this.batchFor(this.term.leader, this.term)[2].push(message);
  }

  answer(number: number, origin: string, message: FromMatchmaker): void {
    if (this.term) this.batchFor(origin, { ...this.term, number })[3].push(message);
  }

  /** Finds out who the matchmaker is, and who is alive. */
  async elect(): Promise<void> {
    const { membership, prefix } = this;
    const own = await membership.use(async (id) => {
      if (this.subscribedAs !== id) await membership.subscriber.subscribe(prefix + id);
      this.subscribedAs = id;
      return id;
    });
    const [number, leader, alive] = await membership.run<[string, string, string[]]>("elect", prefix);
    const isNew = Number(number) !== this.term?.number || own !== this.term.own;
    this.term = { number: Number(number), leader, own };
    if (isNew) this.events?.changed(this.term.number);
    this.events?.alive(leader === own ? alive : []);
  }

  private receive([term, origin, asked, answered]: Batch): void {
    if (asked.length > 0) this.events?.asked(term, origin, asked);
    if (term === this.term?.number) this.events?.answered(answered);
  }

  private batchFor(to: string, { number, own }: Term): Batch {
    const last = this.batches.get(to);
    if (last && last[0] === number && last[1] === own && last[2].length + last[3].length < BATCH) return last;
    const batch: Batch = [number, own, [], []];
    this.batches.set(to, batch);
    setImmediate(() => {
      if (this.batches.get(to) === batch) this.batches.delete(to);
      // A failure ends the membership, and the next one begins with `changed`.
      this.membership
        .use(() => this.membership.commands.publish(this.prefix + to, JSON.stringify(batch)))
        .catch(() => {});
    });
    return batch;
  }
}
