import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { build } from "esbuild";
import { startCoordinator } from "lockstride/server";
import { expect, onTestFinished, test } from "vitest";
import { openWindow, PLAIN_HOST } from "../browser/chromium.ts";
import { issuerStandIn } from "./issuer-stand-in.ts";

async function bundle(names: string): Promise<string> {
  const stdin = { contents: `export { ${names} } from "./dist/browser.js";`, resolveDir: process.cwd() };
  return (await build({ stdin, bundle: true, globalName: "lockstride", write: false, logLevel: "error" }))
    .outputFiles[0].text;
}

test("a page on another origin signs up, comes back by its token, and reads refusals", async () => {
  const { url, close } = await startCoordinator({ port: 0, bind: "127.0.0.1" });
  onTestFinished(close);
  const site = createServer((_, response) => response.end("A game")).listen(0, "127.0.0.1");
  onTestFinished(() => site.close().closeAllConnections());
  await once(site, "listening");
  const page = await (await openWindow())(`http://${PLAIN_HOST}:${(site.address() as AddressInfo).port}/`);
  await page.addScriptTag({ content: await bundle("browse, defineGame, signIn, signUp") });

  const outcomes = await page.evaluate(async (coordinator) => {
    const { browse, defineGame, signIn, signUp } = window.lockstride;
    const game = defineGame({ name: "march", version: "1", setup: () => ({}), step() {} });
    const ada = { coordinator, username: "Ada", password: "correct horse" };
    localStorage.account = JSON.stringify(await signUp(ada));
    const account = await signIn(JSON.parse(localStorage.account));
    await account.setPresence(false);
    const answers = [account.username, await account.presence(), await browse(game, { account })];
    await account.signOut();
    const refusals = [signUp(ada), browse(game, { coordinator }), account.friends()];
    return [...answers, ...(await Promise.all(refusals.map((refusal) => refusal.catch((error) => error.code))))];
  }, url);
  expect(outcomes).toEqual(["Ada", false, [], "name-taken", "unverified", "signed-out"]);
});

test("a page signs in by a token of the studio's, and its admit judges a joiner", async () => {
  const issuer = await issuerStandIn();
  const login = { loginIssuer: issuer.settings.issuer, loginAudience: "game" };
  const { url: coordinator, close } = await startCoordinator({ port: 0, bind: "127.0.0.1", ...login });
  onTestFinished(close);
  const page = await (await openWindow())(`${coordinator}/healthz`);
  await page.evaluate(`${await bundle("defineGame, host, join, signIn")}; window.lockstride = lockstride`);

  const outcomes = await page.evaluate(
    async (ways) => {
      const { defineGame, host, join, signIn } = window.lockstride;
      const game = defineGame({ name: "march", version: "1", setup: () => ({}), step() {} });
      const account = await signIn(ways);
      const match = await host(game, { account, admit: ({ ticket }) => ticket === "good" || "No." });
      const enter = (ticket) => join(game, match.invite, { coordinator: ways.coordinator, identity: ticket, ticket });
      const refusal = await enter("bad").catch((error) => error.message);
      return [refusal, (await enter("good")).players.map(({ id }) => id && id === account.id)];
    },
    { coordinator, jwt: await issuer.sign() },
  );
  expect(outcomes).toEqual(["No.", [true, null]]);
});

test("a game that never signs in carries no account class", async () => {
  expect(await bundle("signIn")).toContain("v1/friends/request");
  expect(await bundle("browse, host, join")).not.toContain("v1/friends/request");
});
