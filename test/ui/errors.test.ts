import { defineGame, host, join, LockstrideError, signUp } from "lockstride";
import { startCoordinator } from "lockstride/server";
import { createNetwork } from "lockstride/testing";
import { defaultTexts, explainError, setTexts } from "lockstride/ui";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import game from "../browser/ui/game.ts";

const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
beforeEach(() => void warn.mockClear());

async function hosting(options = {}, rules = game) {
  const network = createNetwork({ seed: 1 });
  const machine = network.machine("ada");
  const ada = await network.run(host(rules, { platform: machine, name: "Ada", port: 7340, ...options }));
  const joining = (name: string, more = {}, platform = network.machine(name)) =>
    network.run(join(rules, "ada:7340", { platform, name, ...more }));
  return { network, ada, joining };
}

test("no error's text holds a URL, a port, an option or a function's name", () => {
  const all = Object.entries(defaultTexts).filter(([key]) => key.startsWith("error."));
  expect(all.length).toBeGreaterThan(32);
  for (const [key, text] of all) {
    const words = typeof text === "function" ? Reflect.apply(text, null, ["", 1]) : text;
    expect(words, key).not.toMatch(/https?:|URL|\bport\b|option|coordinator|master|\w\(|[a-z][A-Z]|\w\.\w/);
  }
});

test("the developer's message goes to the console, once, and never to the player", () => {
  const errors = [new LockstrideError("invalid-option", "maxPlayers must be a number."), new TypeError("x is null")];
  expect([...errors, ...errors].map(explainError).join()).not.toMatch(/maxPlayers|null/);
  expect(warn.mock.calls).toEqual(errors.map((error) => [error]));
});

test("a game can replace one error's text, or have the last word on all", () => {
  onTestFinished(() => setTexts(defaultTexts));
  setTexts({ "error.full": "Voll.", error: (code, message) => (code === "closed" ? "Vorbei." : message) });
  const codes = ["full", "closed", "aborted"] as const;
  expect(codes.map((code) => explainError(new LockstrideError(code, "…")))).toEqual([
    "Voll.",
    "Vorbei.",
    "That was cancelled.",
  ]);
});

test("a player reads why they were kicked or banned, and for how long", async () => {
  const { network, ada, joining } = await hosting();
  const closings: string[] = [];
  const identity = "bo";
  for (const match of [await joining("Bo", { identity }), await joining("Cy")]) {
    match.on("closed", (_, error) => closings.push(explainError(error)));
  }
  await network.run(ada.console("/kick Bo too loud"));
  await network.advance(1000);
  await network.run(ada.console("/ban Cy cheating!"));
  await network.advance(120_000);
  expect(closings).toEqual([
    "An admin kicked you. You can come back in 5 minutes. The reason: too loud.",
    "You are banned from this match. The reason: cheating!",
  ]);
  expect(await joining("Bo", { identity }, network.machine("again")).catch(explainError)).toBe(
    "You were kicked from this match. You can come back in 3 minutes.",
  );
});

test("a player reads the rules' objection to a start", async () => {
  const { ada } = await hosting({ lobby: true }, defineGame({ ...game, checkStart: () => "It takes two." }));
  expect(await (async () => ada.start())().catch(explainError)).toBe("The match cannot start yet: It takes two.");
});

test("a match without room says so before it asks for its password", async () => {
  const { joining } = await hosting({ password: "open sesame", maxPlayers: 2, maxSpectators: 0 });
  await expect(joining("Bo")).rejects.toMatchObject({ code: "wrong-password" });
  await joining("Cy", { password: "open sesame" });
  expect(await joining("Di").catch(explainError)).toBe("The match is full.");
  expect(await joining("Ed", { spectate: true }).catch(explainError)).toMatch("does not let anyone watch");
});

test("a signed-in player whom the host cannot verify is not told to get an account", async () => {
  const bind = "127.0.0.1";
  const [ours, theirs] = await Promise.all([1, 2].map(() => startCoordinator({ port: 0, bind })));
  const account = await signUp({ coordinator: ours!.url, username: "Bo", password: "correct horse" });
  const match = await host(game, { coordinator: theirs!.url, port: 0, bind, verifiedOnly: true });
  onTestFinished(async () => void (await Promise.all([match.leave(), ours!.close(), theirs!.close()])));
  const joining = (more = {}) => join(game, `${bind}:${match.port}`, { bind, ...more }).catch(explainError);
  expect([await joining(), await joining({ account })]).toEqual([
    "You need an account for this.",
    "The host could not check your account. Try again later.",
  ]);
});
