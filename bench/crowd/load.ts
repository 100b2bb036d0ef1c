import { setTimeout as sleep } from "node:timers/promises";
import { join } from "lockstride";
import { createRandom } from "../../src/game/random.ts";
import { KEY_BYTES, keysFromSecretKey } from "../../src/link/keys.ts";
import game from "../army/game.ts";
import { inventOrder } from "../army/rules.ts";
import { usage } from "../systems/system.ts";
import { delayedPlatform } from "./delayed-platform.ts";
import { LightPlayer, type Model, modelOf } from "./light-player.ts";
import { LOOPBACK } from "./master.ts";
import { ORDER_EVERY_MS } from "./pace.ts";

const JOINING_AT_ONCE = 24;
const JOIN_PATIENCE_MS = 30_000;
const POLL_MS = 20;

/** The process of all the players: one real machine, and light ones. */
export class CrowdLoad {
  readonly #players: LightPlayer[] = [];
  readonly #platform = delayedPlatform();
  readonly #random = createRandom("crowd");
  #model!: Model;
  #address = "";
  #delaysMs: number[] = [];

  async start(port: number): Promise<void> {
    this.#address = `${LOOPBACK}:${port}`;
    const match = await join(game, this.#address, { bind: LOOPBACK, platform: this.#platform });
    this.#model = modelOf(match, () => this.#players.length + 1);
    match.on("tick", () => {
      for (const player of this.#players) if (player.isWaiting) this.#delaysMs.push(...player.confirm());
    });
  }

  /** Says why, if the master could not seat that many. */
  async growTo(count: number): Promise<string | undefined> {
    let failure: string | undefined;
    const joinInTurn = async () => {
      while (!failure && this.#players.length + 1 + opening < count) await add();
    };
    let opening = 0;
    const add = async () => {
      opening++;
      // Real players have addresses of their own, and one address gets only a share of the joins.
      const number = this.#players.length + opening;
      const socket = await this.#platform.openSocket({ port: 0, bind: `127.1.${number >> 7}.${1 + (number & 127)}` });
      const keys = keysFromSecretKey(this.#platform.randomBytes(KEY_BYTES));
      const setup = { name: `p${this.#players.length}`, keys, address: this.#address };
      const player = new LightPlayer(this.#platform, socket, this.#model, setup);
      opening--;
      this.#players.push(player);
      for (const startedAt = performance.now(); !player.seat; await sleep(POLL_MS)) {
        failure ??= player.refusal;
        if (performance.now() - startedAt > JOIN_PATIENCE_MS) failure ??= "A join took too long.";
        if (failure) return;
      }
      const give = () => player.give(inventOrder(200, this.#random));
      setTimeout(() => setInterval(give, ORDER_EVERY_MS), ORDER_EVERY_MS * this.#random.float());
    };
    await Promise.all(Array.from({ length: JOINING_AT_ONCE }, joinInTurn));
    return failure;
  }

  /** With the delays of the orders that have run since the last reading. */
  read() {
    return { ...usage(), delaysMs: this.#delaysMs.splice(0) };
  }
}
