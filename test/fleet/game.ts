import { defineGame, t } from "lockstride";

function usedMs(before: NodeJS.CpuUsage): number {
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

/** A game that ends, fails or grows when it is told to. */
export function contest(version = "1") {
  return defineGame({
    name: "contest",
    version,
    tickRate: 20,
    options: { map: t.enum(["field", "crater", "broken"]) },
    result: t.type<{ winner: number; points?: Map<number, number>; big?: bigint }>(),
    setup: (ctx) => {
      if (ctx.options.map === "broken") throw new Error("no such map");
      return { points: new Map<number, number>(), trouble: "none", ballast: [] as Uint8Array[] };
    },
    onJoin: (state, player) => void state.points.set(player.seat, 0),
    onLeave(_state, player, ctx) {
      const rest = ctx.players.filter(({ seat }) => seat !== player.seat);
      if (rest.length === 1) ctx.end({ winner: rest[0]!.seat });
    },
    commands: (command) => ({
      score: command({
        run: (state, _args, { player }) => state.points.set(player.seat, state.points.get(player.seat)! + 1),
      }),
      win: command({ run: (state, _args, ctx) => ctx.end({ winner: ctx.player.seat, points: state.points, big: 5n }) }),
      cause: command({
        args: { trouble: t.enum(["throw", "spin", "grow", "crash"]) },
        run(state, { trouble }) {
          state.trouble = trouble;
        },
      }),
    }),
    step(state) {
      if (state.trouble === "throw") throw new Error("the rules are broken");
      if (state.trouble === "grow" && state.ballast.length < 12) state.ballast.push(new Uint8Array(200_000).fill(7));
      if (state.trouble === "spin") for (const before = process.cpuUsage(); usedMs(before) < 8; );
      if (state.trouble === "crash" && process.env.CONTEST_HANGS)
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0);
      if (state.trouble === "crash" && process.env.CONTEST_CRASHES) process.kill(process.pid, "SIGKILL");
    },
  });
}

export default contest();
