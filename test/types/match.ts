// Checked by the compiler alone: `npm run typecheck` fails if an inference breaks or an expected error goes away.
import { type DesyncReport, defineGame, host, join, type LockstrideError, type Match, openReplay, t } from "lockstride";
import { serve } from "lockstride/server";
import { same } from "./same.ts";

type State = { units: { owner: number; x: number }[] };
type Options = { size: number; fog: boolean };
type Profile = { side: "red" | "blue" };

const game = defineGame({
  name: "typed",
  version: "1",
  options: { size: t.int(1, 9), fog: t.bool() },
  profile: { side: t.enum(["red", "blue"]) },
  events: t.type<{ boom: number }>(),
  result: t.type<{ winner: number }>(),
  setup: (): State => ({ units: [] }),
  commands: (command) => ({
    move: command({ args: { units: t.list(t.owned(), 9), queued: t.bool().default(false) }, run() {} }),
    resign: command({ run() {} }),
  }),
});

const match = await host(game, { options: { size: 2 }, profile: { side: "red" }, pacing: "strict" });
const joined = await join(game, "host:7340", { profile: { side: "blue" }, spectate: true });
const server = await serve(game, { options: { fog: true } });
same<typeof match, Match<typeof game>>();
same<typeof joined, Match<typeof game>>();
same<typeof server.match, Match<typeof game>>();
// @ts-expect-error not one of the game's options
host(game, { options: { speed: 2 } });
// @ts-expect-error not one of the choices
host(game, { profile: { side: "green" } });
// @ts-expect-error the host alone sets options
join(game, "host:7340", { options: { size: 2 } });
// @ts-expect-error the address is missing
join(game);
// @ts-expect-error a server has no player
serve(game, { profile: { side: "red" } });
// @ts-expect-error not a game
host({ name: "typed" });

same<typeof match.state, State>();
same<typeof match.options, Options>();
same<typeof match.result, { winner: number } | undefined>();
same<(typeof match.players)[number]["profile"], Profile>();
// @ts-expect-error the state changes through commands
match.state = { units: [] };

match.send("move", { units: [1] });
match.send("move", { units: [1], queued: true });
match.send("resign");
// @ts-expect-error no such command
match.send("mvoe", { units: [1] });
// @ts-expect-error the arguments are missing
match.send("move");
// @ts-expect-error a wrong type
match.send("move", { units: 1 });
// @ts-expect-error an argument too many
match.send("move", { units: [1], to: 2 });
// @ts-expect-error this command takes none
match.send("resign", { now: true });

for (const command of match.pending) {
  same<typeof command.name, "move" | "resign">();
  if (command.name === "move") same<typeof command.args, { units: number[]; queued: boolean }>();
}

match.setOptions({ fog: true });
match.setProfile({ side: "blue" });
match.addComputer({ profile: { side: "red" } });
// @ts-expect-error a wrong type
match.setOptions({ size: "large" });
// @ts-expect-error not in the profile
match.setProfile({ team: 1 });
// @ts-expect-error not one of the speeds
match.setSpeed(4);

match.on("tick", (tick) => same<typeof tick, number>());
match.on("event", (event) => same<typeof event, { boom: number }>());
match.on("options", (options) => same<typeof options, Options>());
match.on("players", (players) => same<(typeof players)[number]["profile"], Profile>());
match.on("desync", (report) => same<typeof report, DesyncReport>());
match.on("closed", (reason, error) => same<[typeof reason, typeof error], [string, LockstrideError]>());
// @ts-expect-error no such event
match.on("tock", () => {});
// @ts-expect-error not the game's event
match.on("event", (event: string) => event);

const action = defineGame({
  name: "action",
  version: "1",
  input: { x: t.int(-1, 1), fire: t.bool() },
  events: t.type<{ boom: number }>(),
  setup: ({ random }) => ({ luck: random.fork() }),
  step(_state, { players, predicting }) {
    same<(typeof players)[number]["input"], { x: number; fire: boolean }>();
    same<typeof predicting, { readonly seat: number } | null>();
  },
  testBot: () => ({ input: { x: 1 } }),
});
const viewing: Match<typeof action, { x: number }> = await host(action, { worker: new Worker("rules.js") });
same<typeof viewing.predicted.view, { x: number }>();
const predicting = await join(action, "host:7340", { predict: true });
predicting.setInput({ fire: true });
same<typeof predicting.predicted.state, typeof predicting.state>();
predicting.predicted.on("cancelled", (event, id) => event.boom + id);
// @ts-expect-error not one of the input's fields
predicting.setInput({ jump: true });
// @ts-expect-error not a way to predict
join(action, "host:7340", { predict: "always" });

(await openReplay(game, new Uint8Array())).on("command", (command) => {
  same<typeof command.seat, number>();
  same<typeof command.name, "move" | "resign">();
  if (command.name === "move") same<typeof command.args, { units: number[]; queued: boolean }>();
});
