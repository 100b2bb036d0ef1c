import { signIn } from "lockstride";
import { expect, test } from "vitest";
import { issuerStandIn } from "../accounts/issuer-stand-in.ts";
import { find, idleProcess, meet, namesIn, service, until } from "./rig.ts";

idleProcess();

test("a token's rating beats the player's own word, and the result names the account", async () => {
  const issuer = await issuerStandIn();
  const queues = { duel: { ratingWindow: 50, ratingWindowPerSecond: 0 } };
  const { url, fleet } = await service({ queues }, { loginIssuer: issuer.settings.issuer, loginAudience: "game" });
  const enter = async (name, rating) =>
    signIn({ coordinator: url, jwt: await issuer.sign({ sub: name, name, rating }) });
  const [strong, ada, bob] = await Promise.all([
    enter("Strong", "2000000000000"),
    enter("Ada", 1000),
    enter("Bob", 1020),
  ]);
  await find(url, "", { account: strong, rating: 1000 }).at("searching");
  const [match] = await Promise.all([find(url, "", { account: ada }), find(url, "", { account: bob })]);
  expect(namesIn(match)).toEqual(["Ada", "Bob"]);
  match.send("win");
  await until(() => fleet.results.length > 0);
  expect(fleet.results[0].players.map(({ id }) => id).sort()).toEqual([ada.id, bob.id].sort());
});

test("the opponent of a player whom admit refuses searches again without waiting for them", async () => {
  const { url } = await service({ admit: ({ ticket }) => ticket === "paid" || "Buy the game." });
  const ada = find(url, "Ada", { ticket: "paid" });
  await expect(find(url, "Bo")).rejects.toThrow("Buy the game.");
  await ada.at("searching");
  expect(ada.progress.at(-1).waitedMs).toBeLessThan(15_000);
  expect(namesIn(await find(url, "Cy", { ticket: "paid" }))).toEqual(["Ada", "Cy"]);
});

test("a fleet's admit judges the players of queues and of keys", async () => {
  const { url } = await service({ admit: async ({ ticket }) => ticket === "paid" || "Buy the game." });
  for (const search of [find(url, "Ada", { queue: "solo" }), meet(url, "Bo", "table", { ticket: "forged" })]) {
    await expect(search).rejects.toMatchObject({ code: "not-allowed", message: "Buy the game." });
  }
  const paying = [find(url, "Cy", { queue: "solo", ticket: "paid" }), meet(url, "Di", "table", { ticket: "paid" })];
  expect((await Promise.all(paying)).map(namesIn)).toEqual([["Cy"], ["Di"]]);
});
