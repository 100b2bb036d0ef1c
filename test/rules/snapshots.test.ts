import { test } from "vitest";
import { probe } from "../support/probe.ts";
import { linkBetween, say } from "./inside.ts";
import { createScene } from "./scene.ts";

test("M6: only the master orders a trial of the state", async () => {
  const { a, b, players, accepts, refuses } = await createScene();
  await refuses(players, "M6", () => probe(b).issue({ kind: "trial" }));
  await accepts(players, () => probe(a).order({ kind: "trial" }));
});

test("M2: only a follower takes the head of a snapshot, and only from its master", async () => {
  const { a, b, c, accepts, refuses } = await createScene(3);
  const head = (from, to) => () => say(linkBetween(from, to), { kind: "snapshotHead", bytes: Uint8Array.of(1) });
  await accepts(b, head(a, b));
  for (const victim of [a, c]) await refuses(victim, "M2", head(b, victim));
});
