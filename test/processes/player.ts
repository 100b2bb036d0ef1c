import { type HostOptions, host, type JoinOptions, join, type Match, type MatchStatus } from "lockstride";
import game from "./game.ts";
import { now } from "./remote.ts";

export type Hosting = HostOptions<typeof game>;
export type Joining = JoinOptions<typeof game>;

export interface RunTick {
  readonly tick: number;
  readonly at: number;
  readonly checksum: number;
  readonly master: number | null;
  readonly status: MatchStatus;
}

/** One machine in a match, which notes when things happen to it. It lives in a process of its own. */
export class Player {
  #match!: Match<typeof game>;
  readonly #ticks: RunTick[] = [];
  readonly #commands = new Map<number, { sentAt: number; ranAt?: number }>();
  readonly #mishaps: string[] = [];

  async host(options: Hosting): Promise<void> {
    this.#watch(await host(game, options));
  }

  /** Returns how long it took. */
  async join(address: string, options: Joining): Promise<number> {
    const startedAt = now();
    this.#watch(await join(game, address, options));
    return now() - startedAt;
  }

  send(n: number): void {
    this.#commands.set(n, { sentAt: now() });
    this.#match.send("note", { n });
  }

  /** Changes the state behind the rules' back. Returns when. */
  corrupt(): number {
    this.#match.state.units.at(-1)!.hp--;
    return now();
  }

  impair(conditions: Parameters<Match<typeof game>["impair"]>[0]): void {
    this.#match.impair(conditions);
  }

  invite(): string | null {
    return this.#match.invite;
  }

  leave(): Promise<void> {
    return this.#match.leave();
  }

  view() {
    const { status, seat, master, port, tick, players, state } = this.#match;
    const connected = players.filter((player) => player.connected).map((player) => player.seat);
    return { status, seat, master, port, tick, connected, notes: state.notes, mishaps: this.#mishaps };
  }

  ticks(since = 0): RunTick[] {
    return this.#ticks.filter(({ at }) => at >= since);
  }

  commands() {
    return [...this.#commands.values()];
  }

  #watch(match: Match<typeof game>): void {
    this.#match = match;
    let notesSeen = match.state.notes.length;
    match.on("tick", (tick) => {
      const { checksum, master, status, seat, state } = match;
      this.#ticks.push({ tick, at: now(), checksum, master, status });
      for (const note of state.notes.slice(notesSeen)) {
        const command = note.seat === seat ? this.#commands.get(note.n) : undefined;
        if (command) command.ranAt ??= now();
      }
      notesSeen = state.notes.length;
    });
    match.on("rejected", ({ reason }) => this.#mishaps.push(`rejected: ${reason}`));
    match.on("desync", ({ tick }) => this.#mishaps.push(`desync at tick ${tick}`));
    match.on("closed", (reason) => this.#mishaps.push(`closed: ${reason}`));
  }
}
