// Its lockstep core, wired as its own wrapper wires it: two players, MessagePack on a reliable and ordered WebRTC data
// channel, and no state syncs, since the game is deterministic. The wrapper itself needs a page and dials a public
// matchmaking server, so it is not loaded.
import { setTimeout as sleep } from "node:timers/promises";
import msgpack from "msgpack-lite";
import { createRandom } from "../../src/game/random.ts";
import { makeArmy, runOrder, stepArmy, TICK_MS } from "../army/rules.ts";
import { openChannels } from "./channels.js";
import { LockstepNetcode } from "./node_modules/netplayjs/src/netcode/lockstep.ts";
import { NetplayPlayer } from "./node_modules/netplayjs/src/types.ts";

const random = createRandom("phases");

function createNetcode(player, own, channel, units) {
  const seats = [0, 1].map((id) => new NetplayPlayer(id, id === own, id === 0));
  const army = makeArmy(units, createRandom(1));
  const waiting = [];
  let input;
  let ordersRun = 0;
  const game = {
    tick(inputs) {
      for (const order of [...inputs.values()].flat()) runOrder(army, order);
      stepArmy(army, netcode.frame);
      ordersRun += inputs.get(seats[own]).length;
      input = undefined;
      player.ticked(ordersRun);
    },
  };
  // It polls twice for each frame.
  const poll = () => (input ??= waiting.splice(0));
  // A run of losses can close the channel. The match then stands still, and its orders never run.
  const broadcast = (frame, input) =>
    channel.isOpen() && channel.sendMessageBinary(msgpack.encode({ type: "input", frame, input }));
  const netcode = new LockstepNetcode(own === 0, game, seats, TICK_MS, 0, poll, broadcast);
  channel.onMessage((bytes) => {
    const { frame, input } = msgpack.decode(bytes);
    netcode.onRemoteInput(frame, seats[1 - own], input);
  });
  player.send = (order) => waiting.push(order);
  return netcode;
}

export const system = {
  serve: async () => 0,

  async seat(players, setting) {
    for (let first = 0; first < players.length; first += 2) {
      const channels = await openChannels(setting);
      const pair = channels.map((channel, own) => createNetcode(players[first + own], own, channel, setting.units));
      for (const netcode of pair) {
        netcode.start();
        await sleep(TICK_MS * random.float());
      }
    }
  },
};
