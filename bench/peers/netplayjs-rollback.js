// Its rollback core, wired as its own wrapper wires it: two players, up to 10 predicted frames, and MessagePack on a
// reliable and ordered data channel, on which the host also sends each confirmed state.
import msgpack from "msgpack-lite";
import { newHero, steer, TICK_MS } from "../prediction/rules.ts";
import { openChannels } from "./channels.js";
import { RollbackNetcode } from "./node_modules/netplayjs/src/netcode/rollback.ts";
import { NetplayInput, NetplayPlayer } from "./node_modules/netplayjs/src/types.ts";

const MOST_PREDICTED_FRAMES = 10;
const RELEASED = { x: 0, y: 0, change: 0 };

const inputOf = (fields) => Object.assign(new NetplayInput(), fields);

function start(own, channel, show) {
  const seats = [0, 1].map((id) => new NetplayPlayer(id, id === own, id === 0));
  let heroes = seats.map(newHero);
  let held = RELEASED;
  const game = {
    tick(inputs) {
      for (const [{ id }, input] of inputs) steer(heroes[id], input);
    },
    serialize: () => heroes,
    deserialize(state) {
      heroes = state.map((hero) => ({ ...hero }));
    },
  };
  // A run of losses can close the channel. The match then stands still.
  const send = (message) => channel.isOpen() && channel.sendMessageBinary(msgpack.encode(message));
  const netcode = new RollbackNetcode(
    own === 0,
    game,
    seats,
    new Map(seats.map((seat) => [seat, inputOf(RELEASED)])),
    MOST_PREDICTED_FRAMES,
    undefined,
    TICK_MS,
    () => inputOf(held),
    (frame, input) => send({ type: "input", frame, input: { ...input } }),
    (frame, state) => send({ type: "state", frame, state }),
  );
  channel.onMessage((bytes) => {
    const { type, frame, input, state } = msgpack.decode(bytes);
    if (type === "input") netcode.onRemoteInput(frame, seats[1 - own], inputOf(input));
    else netcode.onStateSync(frame, state);
  });
  // The game's own `tick` cannot tell a new frame from one that is run again.
  const tick = netcode.tick.bind(netcode);
  netcode.tick = () => {
    const before = netcode.currentFrame();
    tick();
    if (netcode.currentFrame() > before) show(own, heroes);
  };
  netcode.start();
  return (input) => {
    held = input;
  };
}

export async function system(ends, show) {
  return (await openChannels(ends)).map((channel, own) => start(own, channel, show));
}
