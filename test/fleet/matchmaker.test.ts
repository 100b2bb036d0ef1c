// Orders of events in a cluster that are too rare to bring about with real coordinators.

import { expect, onTestFinished, test } from "vitest";
import { Matchmaker } from "../../src/coordinator/matchmaking/matchmaker.ts";
import { rulebookOf } from "../../src/game/rulebook.ts";
import { checkQueue } from "../../src/options/queues.ts";
import { game, until } from "./rig.ts";

const TERM = 7;
const { rules } = checkQueue(rulebookOf(game), "solo", { players: 1 });
const ofGame = { game: "contest", version: "1", scenario: 0 };
const search = { ...ofGame, id: "1", fingerprint: "ada", queue: "solo", rules, since: 0, needsFleet: true };

function matchmaker() {
  const answers = [];
  const bus = { answer: (term, origin, { client, message }) => answers.push([term, origin, client, message.kind]) };
  const running = new Matchmaker({ bus, registry: { reserve: async () => true }, now: Date.now }, TERM);
  onTestFinished(() => running.stop());
  return { answers, running };
}

test("a searcher is told when its coordinator is taken for dead, in the matchmaker's own term", () => {
  const { answers, running } = matchmaker();
  running.receive("new", { kind: "search", client: "ada", search });
  running.keepOnly(["old"]);
  expect(answers).toEqual([[TERM, "new", "ada", "forgotten"]]);
});

test("a fleet follows its coordinator into a new membership", async () => {
  const { answers, running } = matchmaker();
  const status = { ...ofGame, kind: "status", queues: [{ name: "solo", rules }], offers: ["key"], freeMatches: 1 };
  for (const origin of ["old", "new"]) running.receive(origin, { ...status, client: "fleet" });
  running.keepOnly(["new"]);
  running.receive("new", { kind: "search", client: "ada", search });
  await until(() => answers.length === 2);
  expect(answers).toContainEqual([TERM, "new", "fleet", "place"]);
});
