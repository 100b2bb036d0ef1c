import { defineGame, type HostOptions, host, type JoinOptions, join, type Match, t } from "lockstride";

const game = defineGame({
  name: "notes",
  version: "1",
  setup: () => ({ notes: [] as string[] }),
  step() {},
  commands: (command) => ({
    note: command({ args: { text: t.string(40) }, run: (state, { text }) => state.notes.push(text) }),
  }),
});

export type Hosting = HostOptions<typeof game>;
/** A function cannot be sent, so `answer` stands for a player who is asked about the relay and says that. */
export type Joining = JoinOptions<typeof game> & { answer?: boolean };

export interface Request {
  readonly id: number;
  readonly name: string;
  readonly args: unknown[];
}

export interface Reply {
  readonly id: number;
  readonly value?: unknown;
  readonly error?: { readonly message: string; readonly code: string | undefined };
}

/** One person's game, in Node or in a page. */
export class Player {
  #match!: Match<typeof game>;
  #mishaps: string[] = [];
  #questions = 0;
  #outages = 0;

  async host(options: Hosting): Promise<string> {
    this.#watch(await host(game, options));
    return this.#match.invite!;
  }

  /** Returns the milliseconds until a first command of this player had run. */
  async join(invite: string, { answer, ...options }: Joining): Promise<number> {
    const ask = async () => {
      this.#questions++;
      return answer!;
    };
    const startedAt = performance.now();
    const match = await join(game, invite, { ...options, ...(answer !== undefined && { relay: ask }) });
    this.#watch(match);
    const text = `${match.seat} is here`;
    match.send("note", { text });
    await new Promise((ran) => match.on("tick", (tick) => match.state.notes.includes(text) && ran(tick)));
    return performance.now() - startedAt;
  }

  note(text: string): void {
    this.#match.send("note", { text });
  }

  leave(): Promise<void> {
    return this.#match.leave();
  }

  questions(): number {
    return this.#questions;
  }

  view() {
    const { status, seat, master, route, reachability, invite, tick, players, state, stats } = this.#match;
    const connected = players.filter((player) => player.connected).map((player) => player.seat);
    const { notes } = state;
    return {
      status,
      seat,
      master,
      route,
      reachability,
      invite,
      tick,
      epoch: stats.epoch,
      connected,
      notes,
      outages: this.#outages,
      mishaps: this.#mishaps,
    };
  }

  #watch(match: Match<typeof game>): void {
    const mishaps: string[] = [];
    this.#match = match;
    this.#mishaps = mishaps;
    match.on("status", (status) => status === "reconnecting" && this.#outages++);
    match.on("rejected", ({ reason }) => mishaps.push(`rejected: ${reason}`));
    match.on("desync", ({ tick }) => mishaps.push(`desync at tick ${tick}`));
    match.on("closed", (reason) => mishaps.push(`closed: ${reason}`));
  }
}

export async function answer(player: Player, { id, name, args }: Request): Promise<Reply> {
  try {
    return { id, value: await Reflect.get(player, name).apply(player, args) };
  } catch (error) {
    const { message, code } = error as NonNullable<Reply["error"]>;
    return { id, error: { message, code } };
  }
}
