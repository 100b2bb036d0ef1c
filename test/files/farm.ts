import { readFileSync } from "node:fs";
import { type HostOptions, host, type JoinOptions, join, type Match, openReplay, type Replay } from "lockstride";
import { createNetwork } from "lockstride/testing";
import herd from "../fixtures/herd.ts";

export type Herd = typeof herd;

/** Herd with some of its keys replaced. Tests read the result through Herd's types. */
export function variant(changes: object): Herd {
  return Object.freeze({ ...herd, ...changes });
}

export function fixture(name: string): Uint8Array {
  return new Uint8Array(readFileSync(new URL(`../fixtures/${name}`, import.meta.url)));
}

/** A simulated network on which each player's machine has the player's name. */
export class Farm {
  readonly network = createNetwork({ seed: 1, latency: 30 });
  private target = "";

  constructor(private readonly game: Herd = herd) {}

  async host(name: string, options: HostOptions<Herd> = {}): Promise<Match<Herd>> {
    const match = await this.run(host(this.game, { name, seed: 1, platform: this.network.machine(name), ...options }));
    this.target = `${name}:${match.port}`;
    return match;
  }

  join(name: string, options: JoinOptions<Herd> = {}): Promise<Match<Herd>> {
    return this.run(join(this.game, this.target, { name, platform: this.network.machine(name), ...options }));
  }

  async replayOf(match: Match<Herd>): Promise<Replay<Herd>> {
    return openReplay(this.game, await this.run(match.replay()));
  }

  /** The files in one folder of a machine's data folder "data". */
  async files(machine: string, folder: string): Promise<Map<string, Uint8Array>> {
    const storage = this.network.machine(machine).openStorage("data")!;
    const files = new Map<string, Uint8Array>();
    for (const name of await storage.list(folder)) files.set(name, (await storage.read(`${folder}/${name}`))!);
    return files;
  }

  run<T>(promise: Promise<T>): Promise<T> {
    return this.network.run(promise);
  }

  advance(ms: number): Promise<void> {
    return this.network.advance(ms);
  }
}

type Playing = Pick<Replay<Herd>, "state" | "checksum"> & { readonly players: readonly { seat: number }[] };

/** All that two machines must agree on at one tick. */
export function moment({ state, checksum, players }: Playing): string {
  return JSON.stringify([checksum, players.map(({ seat }) => seat), state]);
}

/** Each tick that the match runs from now on. */
export function watch(match: Match<Herd>): Map<number, string> {
  const moments = new Map<number, string>();
  match.on("tick", (tick) => moments.set(tick, moment(match)));
  return moments;
}

/** Each tick after the replay's present one. */
export function playThrough(replay: Replay<Herd>): Map<number, string> {
  const moments = new Map<number, string>();
  while (replay.step()) moments.set(replay.tick, moment(replay));
  return moments;
}

export function differingTicks(moments: Map<number, string>, truth: Map<number, string>): number[] {
  return [...moments].filter(([tick, moment]) => truth.get(tick) !== moment).map(([tick]) => tick);
}
