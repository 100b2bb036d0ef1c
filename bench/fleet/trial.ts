import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Remote } from "../../test/processes/remote.ts";
import { MOST_P99_MS } from "../crowd/pace.ts";
import { summarise } from "../systems/session.ts";
import { type Address, type ManyPlayers, type ManyServer, PLAYERS } from "./contract.ts";

/** Colyseus does not make up for a late timer, so it ticks a little slowly long before its core is full. */
const LEAST_TICK_RATE = 19;

/** A player's buffer remembers 13 s, and so at first the wait for the game to load. */
const SETTLE_MS = 15_000;

export type Step = Awaited<ReturnType<Trial["play"]>>;

/** One system's server and its players, under a growing number of matches. */
export class Trial {
  private constructor(
    private readonly server: Remote<ManyServer>,
    private readonly players: Remote<ManyPlayers>,
    readonly address: Address,
    private readonly emptyBytes: number,
  ) {}

  static async open(server: Remote<ManyServer>, players: Remote<ManyPlayers>, coordinator: string): Promise<Trial> {
    const port = await server.serve(coordinator);
    return new Trial(server, players, { coordinator, port }, await server.liveBytes());
  }

  async play(wanted: number, durationMs: number) {
    const { players, server } = this;
    const before = (await server.read()).matches;
    const matches = await players.growTo(wanted, this.address);
    if (matches > before) await sleep(SETTLE_MS);
    const read = () => Promise.all([server.read(), players.read(), loopbackBytes()]);
    const [from, playersFrom, wireFrom] = await read();
    const [[to, playersTo, wireTo], met] = await Promise.all([sleep(durationMs).then(read), players.play(durationMs)]);
    if (to.faults > 0) throw new Error("A match failed, or its players reported wrong checksums.");
    const seconds = (to.atMs - from.atMs) / 1000;
    const tickRate = (to.ticks - from.ticks) / seconds / matches;
    const { p99Ms, latePercent } = summarise(met);
    const isWhole = matches === wanted && to.connected === PLAYERS * matches;
    return {
      ...{ matches, tickRate, p99Ms, latePercent },
      isHeld: isWhole && tickRate >= LEAST_TICK_RATE && p99Ms <= MOST_P99_MS,
      corePercent: (to.cpuMs - from.cpuMs) / seconds / 10,
      playersPercent: (playersTo.cpuMs - playersFrom.cpuMs) / seconds / 10,
      bytesDown: (playersTo.bytesDown - playersFrom.bytesDown) / seconds,
      wireBytes: (wireTo - wireFrom) / seconds / matches / PLAYERS,
      peakBytes: to.peakBytes,
    };
  }

  /** What the server holds beyond what it did before its first match. The collection stalls it. */
  async addedBytes(): Promise<number> {
    return (await this.server.liveBytes()) - this.emptyBytes;
  }
}

/** Whole IP packets. Nothing else runs in the section's namespace. */
function loopbackBytes(): number {
  return Number(/lo:\s*(\d+)/.exec(readFileSync("/proc/net/dev", "utf8"))![1]);
}
