// The server simulates, and sends what changed after every tick. Only positions and owners are synchronised, the
// positions in 16 bits. An order runs on arrival, so its sender sees it in the next patch.
import { Room, Server } from "@colyseus/core";
import { Encoder, schema, t } from "@colyseus/schema";
import { Client } from "@colyseus/sdk";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { createRandom } from "../../src/game/random.ts";
import { isMoving, makeArmy, runOrder, stepArmy, TICK_MS } from "../army/rules.ts";

/** Nothing else listens on the wire's own address. */
const PORT = 2567;

Encoder.BUFFER_SIZE = 512 * 1024;
const Unit = schema({ x: t.uint16(), y: t.uint16(), owner: t.uint8() }, "Unit");
const State = schema({ units: t.array(Unit), ordersRun: t.map("uint32") }, "State");

export class ArmyRoom extends Room {
  onCreate({ units }) {
    const army = makeArmy(units, createRandom(1));
    this.state = new State();
    for (const { x, y, owner } of army) this.state.units.push(new Unit({ x: x | 0, y: y | 0, owner }));
    this.onMessage("move", ({ sessionId }, order) => {
      runOrder(army, order);
      this.state.ordersRun.set(sessionId, (this.state.ordersRun.get(sessionId) ?? 0) + 1);
    });
    this.tick = 0;
    this.setTimestep(() => {
      const tick = ++this.tick;
      stepArmy(army, tick);
      for (const { id, x, y } of army) {
        if (isMoving(id, tick)) this.state.units[id].assign({ x: x | 0, y: y | 0 });
      }
      this.broadcastPatch();
    }, TICK_MS);
    // A timer of its own would drift against the ticks, and add up to one of delay.
    this.patchRate = null;
  }

  /** Patches share one buffer, so without a copy the next one overwrites a patch that waits behind a full socket. */
  onJoin(client) {
    const raw = client.raw.bind(client);
    client.raw = (bytes, ...rest) => raw(Buffer.from(bytes), ...rest);
  }
}

export const system = {
  async serve({ near, units }) {
    // By default it drops a player whose pings are 6 s late, as they can be at 20% loss.
    const transport = new WebSocketTransport({ pingMaxRetries: 100 });
    const server = new Server({ transport, greet: false, gracefullyShutdown: false });
    server.define("army", ArmyRoom, { units });
    await server.listen(PORT, near);
    return PORT;
  },

  async seat(players, { far }, port) {
    for (const player of players) {
      const room = await new Client(`http://${far}:${port}`).joinOrCreate("army");
      player.send = (order) => room.send("move", order);
      room.onStateChange((state) => player.ticked(state.ordersRun.get(room.sessionId) ?? 0));
      await new Promise((resolve) => room.onStateChange.once(resolve));
    }
  },
};
