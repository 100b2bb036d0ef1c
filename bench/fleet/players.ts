import { setTimeout as sleep } from "node:timers/promises";
import { findMatch, host } from "lockstride";
import { createRandom } from "../../src/game/random.ts";
import { probe } from "../../test/support/probe.ts";
import game from "../army/game.ts";
import { Player } from "../army/player.ts";
import { inventOrder } from "../army/rules.ts";
import { delayedPlatform } from "../crowd/delayed-platform.ts";
import { LightPlayer } from "../crowd/light-player.ts";
import { LOOPBACK } from "../crowd/master.ts";
import { ORDER_EVERY_MS } from "../crowd/pace.ts";
import { search } from "../matchmaking/search.ts";
import { attach } from "../systems/lockstride.ts";
import { usage } from "../systems/system.ts";
import { type Address, type ManyPlayers, MEASURED_EVERY, PLAYERS, UNITS } from "./contract.ts";
import { LightModel } from "./light-model.ts";

const STARTING_AT_ONCE = 4;
/** A fleet that has had no room for this long is full. */
const PATIENCE_MS = 20_000;
const POLL_MS = 20;

/** The process of all the players of a fleet. Those of a match come through the coordinator's queue, as a party. */
export class FleetPlayers implements ManyPlayers {
  readonly #platform = delayedPlatform();
  readonly #random = createRandom("fleet");
  readonly #sample = host(game, { lobby: true, port: 0, bind: LOOPBACK }).then(probe);
  readonly #whole: Player[] = [];
  readonly #light: LightPlayer[] = [];
  readonly #leavers: (() => unknown)[] = [];
  #begun = 0;
  #running = 0;

  async growTo(count: number, address: Address): Promise<number> {
    let isFull = false;
    const startInTurn = async () => {
      while (!isFull && this.#begun < count) {
        if (await this.#start(this.#begun++, address)) this.#running++;
        else isFull = true;
      }
    };
    await Promise.all(Array.from({ length: STARTING_AT_ONCE }, startInTurn));
    return this.#running;
  }

  play(durationMs: number) {
    return Promise.all(this.#whole.map((player) => player.play(durationMs, ORDER_EVERY_MS)));
  }

  read() {
    const bytes = this.#light.reduce((sum, { bytesReceived }) => sum + bytesReceived, 0);
    return { ...usage(), bytesDown: bytes / this.#light.length };
  }

  async leaveAll(): Promise<void> {
    await Promise.all(this.#leavers.splice(0).map((leave) => leave()));
    this.#begun = this.#running = this.#whole.length = this.#light.length = 0;
  }

  /** False if it got no place, or did not start there. */
  async #start(index: number, { coordinator, port }: Address): Promise<boolean> {
    const platform = this.#platform;
    const party = { key: `party ${index}`, size: PLAYERS };
    const cancelling = new AbortController();
    const options = { coordinator, party, platform, bind: LOOPBACK, signal: cancelling.signal };
    const whole = index % MEASURED_EVERY === 0 ? findMatch(game, options).catch(() => undefined) : undefined;
    const searches = Array.from({ length: whole ? PLAYERS - 1 : PLAYERS }, () => search(coordinator, { party }));
    const placed = Promise.all(searches.map(({ found }) => found));
    const [place] = await Promise.race([placed, sleep(PATIENCE_MS, [], { ref: false })]);
    if (!place) {
      for (const { cancel } of searches) cancel();
      cancelling.abort();
      return false;
    }

    const players: LightPlayer[] = [];
    let hasTicked = false;
    const model = new LightModel(await this.#sample, () => {
      hasTicked = true;
      for (const player of players) if (player.isWaiting) player.confirm();
    });
    for (const [seat, { keys }] of searches.entries()) {
      const socket = await platform.openSocket({ port: 0, bind: LOOPBACK });
      const master = { address: `${LOOPBACK}:${port}`, fingerprint: place.holder };
      const listener = seat === 0 ? model : undefined;
      players.push(new LightPlayer(platform, socket, model, { ...master, name: `p${seat}`, keys, listener }));
    }
    for (const startedAt = performance.now(); !hasTicked; await sleep(POLL_MS)) {
      if (performance.now() - startedAt < PATIENCE_MS) continue;
      cancelling.abort();
      await Promise.all(players.map((player) => player.leave()));
      return false;
    }
    for (const player of players) this.#keepBusy(player);
    const match = await whole;
    if (match) {
      this.#whole.push(new Player(UNITS, this.#random));
      attach(this.#whole.at(-1)!, match);
      this.#leavers.push(() => match.leave());
    }
    return true;
  }

  #keepBusy(player: LightPlayer): void {
    const giveIn = (delayMs: number): NodeJS.Timeout =>
      setTimeout(() => {
        timer = giveIn(ORDER_EVERY_MS);
        player.give(inventOrder(UNITS, this.#random));
      }, delayMs);
    let timer = giveIn(ORDER_EVERY_MS * this.#random.float());
    this.#light.push(player);
    this.#leavers.push(() => {
      clearTimeout(timer);
      return player.leave();
    });
  }
}
