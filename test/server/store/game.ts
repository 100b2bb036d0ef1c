import { defineGame, t } from "lockstride";

/** Remembers every join and command. Its ground makes a snapshot take several tasks to compress. */
export default defineGame({
  name: "register",
  version: "1",
  checksumEvery: 20,
  options: { ground: t.int(0, 1_000_000) },
  setup: ({ options, random }) => ({
    joined: [] as string[],
    notes: [] as { seat: number; n: number }[],
    luck: 0,
    ground: Uint8Array.from({ length: options.ground }, () => random.int(0, 15)),
  }),
  step(state, { random }) {
    state.luck = random.int(0, 1_000_000);
  },
  onJoin: (state, { name }) => void state.joined.push(name),
  commands: (command) => ({
    note: command({
      args: { n: t.int(0, 1_000_000) },
      run: (state, { n }, ctx) => void state.notes.push({ seat: ctx.player.seat, n }),
    }),
  }),
});
