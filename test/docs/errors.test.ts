import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

test("the errors that the troubleshooting page quotes are in the source", () => {
  const files = readdirSync("src", { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ts"));
  const source = files.map((name) => readFileSync(`src/${name}`, "utf8")).join("\n");
  const quotes = [...readFileSync("docs/troubleshooting.md", "utf8").matchAll(/^\| `(.+?)` +\|/gm)];
  const pieces = quotes.flatMap(([, quote]) => quote.split(/ ?… ?/));
  expect(quotes.length).toBeGreaterThan(10);
  expect(pieces.filter((piece) => !source.includes(piece))).toEqual([]);
});
