import { copyFileSync } from "node:fs";
import { expect, test } from "vitest";
import game from "./game.ts";
import { Site } from "./rig.ts";

test("a journal of format version 1 is run to its end", async () => {
  const site = new Site({}, game);
  copyFileSync(new URL("../../fixtures/v1/world.journal", import.meta.url), site.journal);
  const state = { joined: ["Ada"], notes: [{ seat: 0, n: 7 }] };
  expect(await site.start()).toMatchObject({ tick: 40, state, players: [{ name: "Ada" }] });
});
