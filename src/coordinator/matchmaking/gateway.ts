import { randomUUID } from "node:crypto";
import type { FromMatchmaker, MatchmakerBus, ToMatchmaker } from "./contract.ts";
import { Matchmaker, type MatchmakerDeps } from "./matchmaker.ts";

type Statement = ToMatchmaker extends infer Message
  ? Message extends unknown
    ? Omit<Message, "client">
    : never
  : never;

/** A searcher's or a fleet's connection to this coordinator. */
export interface Listener {
  readonly kind: "searcher" | "fleet";
  receive(message: FromMatchmaker["message"]): void;
  close(): void;
}

/** How such a connection speaks to the matchmaker. */
export interface Line {
  /** The latest search or status is said again to a new matchmaker. */
  say(message: Statement): void;
  hangUp(): void;
}

/** Connects this coordinator's searchers and fleets to the cluster's matchmaker, and is that matchmaker when its turn comes. */
export class Gateway {
  private readonly clients = new Map<string, { readonly listener: Listener; standing?: ToMatchmaker }>();
  private readonly bus: MatchmakerBus;
  private matchmaker: Matchmaker | undefined;
  private term = -1;
  private isClosed = false;

  constructor(private readonly deps: MatchmakerDeps) {
    this.bus = deps.bus;
    this.bus.serve({
      asked: (term, origin, messages) => {
        for (const message of messages) this.matchmakerOf(term)?.receive(origin, message);
      },
      answered: (messages) => {
        for (const { client, message } of messages) this.clients.get(client)?.listener.receive(message);
      },
      changed: (term) => {
        // A new Redis may have a clock that is behind the old one's.
        if (term < this.term) this.term = -1;
        for (const { standing } of this.clients.values()) if (standing) this.bus.ask(standing);
      },
      alive: (origins) => this.matchmaker?.keepOnly(origins),
    });
  }

  get isReady(): boolean {
    return this.bus.isReady && !this.isClosed;
  }

  count(kind: Listener["kind"]): number {
    return [...this.clients.values()].filter(({ listener, standing }) => listener.kind === kind && standing).length;
  }

  connect(listener: Listener): Line {
    const client = randomUUID();
    this.clients.set(client, { listener });
    return {
      say: (statement) => {
        const entry = this.clients.get(client);
        if (!entry) return;
        const message = { ...statement, client };
        if (message.kind !== "placed") entry.standing = message;
        this.bus.ask(message);
      },
      hangUp: () => {
        if (this.clients.get(client)?.standing) this.bus.ask({ kind: "gone", client });
        this.clients.delete(client);
      },
    };
  }

  close(): void {
    this.isClosed = true;
    for (const { listener } of [...this.clients.values()]) listener.close();
    this.matchmaker?.stop();
  }

  private matchmakerOf(term: number): Matchmaker | undefined {
    if (term < this.term || this.isClosed) return undefined;
    if (term > this.term) {
      this.matchmaker?.stop();
      this.matchmaker = new Matchmaker(this.deps, term);
      this.term = term;
    }
    return this.matchmaker;
  }
}
