import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const read = (path) => readFileSync(path, "utf8");

test("the README's game is examples/minimal, which has at most 40 lines", () => {
  const [game, main, page] = ["game.ts", "main.ts", "index.html"].map((name) => read(`examples/minimal/${name}`));
  expect(read("README.md")).toContain(game);
  expect(read("README.md")).toContain(main);
  expect((game + main + page).trimEnd().split("\n").length).toBeLessThanOrEqual(40);
});
