// Many of colyseus.js's rooms in one process, and their players in another. See ../fleet/contract.ts.
import { Server } from "@colyseus/core";
import { Client } from "@colyseus/sdk";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { createRandom } from "../../src/game/random.ts";
import { Player } from "../army/player.ts";
import { inventOrder } from "../army/rules.ts";
import { ORDER_EVERY_MS } from "../crowd/pace.ts";
import { MEASURED_EVERY, PLAYERS, UNITS } from "../fleet/contract.ts";
import { ROUND_TRIP_MS } from "../sockets.ts";
import { liveBytes, usage } from "../systems/system.ts";
import { ArmyRoom } from "./colyseus.js";

/** Nothing else listens in the section's namespace. */
const PORT = 2567;
const STARTING_AT_ONCE = 8;

export class RoomServer {
  liveBytes = liveBytes;
  #rooms = [];

  async serve() {
    const rooms = this.#rooms;
    const server = new Server({ transport: new WebSocketTransport(), greet: false, gracefullyShutdown: false });
    class ListedRoom extends ArmyRoom {
      onCreate(options) {
        super.onCreate(options);
        rooms.push(this);
      }
    }
    server.define("army", ListedRoom, { units: UNITS });
    await server.listen(PORT, "127.0.0.1");
    return PORT;
  }

  read() {
    const sum = (of) => this.#rooms.reduce((total, room) => total + of(room), 0);
    const counts = { connected: sum(({ clients }) => clients.length), ticks: sum(({ tick }) => tick) };
    return { ...usage(), ...counts, matches: this.#rooms.length, faults: 0 };
  }
}

export class RoomPlayers {
  #random = createRandom("fleet");
  #whole = [];
  #light = { count: 0, bytes: 0 };
  #begun = 0;

  async growTo(count, { port }) {
    const startInTurn = async () => {
      while (this.#begun < count) await this.#start(this.#begun++, new Client(`http://127.0.0.1:${port}`));
    };
    await Promise.all(Array.from({ length: STARTING_AT_ONCE }, startInTurn));
    return count;
  }

  play(durationMs) {
    return Promise.all(this.#whole.map((player) => player.play(durationMs, ORDER_EVERY_MS)));
  }

  read() {
    return { ...usage(), bytesDown: this.#light.bytes / this.#light.count };
  }

  async #start(index, client) {
    for (let seat = 0, roomId; seat < PLAYERS; seat++) {
      const room = await (roomId ? client.joinById(roomId) : client.create("army"));
      const send = (order) => setTimeout(() => room.send("move", order), ROUND_TRIP_MS);
      await new Promise((resolve) => room.onStateChange.once(resolve));
      roomId = room.roomId;
      if (seat === 0 && index % MEASURED_EVERY === 0) this.#playWhole(room, send);
      else this.#playLight(room, send);
    }
  }

  #playWhole(room, send) {
    const player = Object.assign(new Player(UNITS, this.#random), { send });
    room.onStateChange((state) => player.ticked(state.ordersRun.get(room.sessionId) ?? 0));
    this.#whole.push(player);
  }

  /** It takes every patch off its socket, and decodes none. */
  #playLight(room, send) {
    const give = () => send(inventOrder(UNITS, this.#random));
    setTimeout(() => setInterval(give, ORDER_EVERY_MS), ORDER_EVERY_MS * this.#random.float());
    room.connection.transport.ws.onmessage = ({ data }) => (this.#light.bytes += data.byteLength);
    this.#light.count++;
  }
}
