// Checked by the compiler alone.
import { defineGame, t } from "lockstride";
import { startFleet } from "lockstride/server";
import { same } from "./same.ts";

const game = defineGame({
  name: "typed",
  version: "1",
  options: { map: t.enum(["plain", "crater"]) },
  result: t.type<{ winner: number }>(),
  setup: () => ({}),
});
const required = { coordinator: "https://games.example", fleetSecret: "" };

const queues = { brawl: { maxPlayers: 8, options: { map: "crater" } } } as const;
startFleet(game, { ...required, queues });
// @ts-expect-error not one of the maps
startFleet(game, { ...required, queues: { brawl: { options: { map: "moon" } } } });

startFleet(game, { ...required, onResult: ({ result }) => same<typeof result, { winner: number } | null>() });
startFleet(game, {
  ...required,
  onResult(ended) {
    if (ended.ending === "finished") same<typeof ended.result, { winner: number }>();
    else same<typeof ended.result, null>();
  },
});
// A database's insert resolves to something.
startFleet(game, { ...required, onResult: async ({ id }) => ({ inserted: id }) });
