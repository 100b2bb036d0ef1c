// What the menu does for a host whose page has gone. Real sockets, on loopback.

import { join } from "lockstride";
import { startCoordinator } from "lockstride/server";
import { describe, expect, test, vi } from "vitest";
import { SUCCESSOR_GRACE_MS } from "../../src/coordinator/invite-registry.ts";
import { embedCoordinator } from "../../src/coordinator/start.ts";
import { hostMatch, settingsOf } from "../../src/match/playing.ts";
import { nodePlatform } from "../../src/platform/node/platform.ts";
import { diary, notesOf } from "../match/harness.ts";

const bind = "127.0.0.1";
const until = (condition) => vi.waitUntil(condition, { timeout: 30_000, interval: 20 });

function machinesAt(server, onTestFinished) {
  onTestFinished(() => server.close());
  const ways = { bind, coordinator: `http://${bind}:${server.port}` };
  const keep = (match) => {
    onTestFinished(() => match.leave());
    return match;
  };
  return {
    host: (options, keptSettings?) =>
      hostMatch(diary, { port: 0, ...ways, ...options }, nodePlatform, { keptSettings }).then(keep),
    join: (target, options) => join(diary, target, { ...ways, ...options }).then(keep),
  };
}

const start = async (onTestFinished) =>
  machinesAt(await startCoordinator({ port: 0, bind, login: "optional" }), onTestFinished);

/** Ends a host without a goodbye to its players, and gives what its next page would have. */
async function vanish(match, identity) {
  const kept = [{ identity, save: await match.save(), lobby: false }, structuredClone(settingsOf(match))] as const;
  match.impair({ loss: 1 });
  await match.leave();
  return kept;
}

describe.concurrent("a match that is hosted again", () => {
  test("takes back a spectator who was left behind", async ({ onTestFinished }) => {
    const net = await start(onTestFinished);
    const a = await net.host({ identity: "a", password: "oak" });
    const watcher = await net.join(a.invite, { spectate: true, password: "oak" });
    const again = await net.host(...(await vanish(a, "a")));
    again.send("note", { n: 1 });
    await until(() => watcher.status === "running" && notesOf(watcher, 0).length === 1);
  });

  test("takes back a player who was silent, with the orders given meanwhile or their refusal", async ({
    onTestFinished,
  }) => {
    const net = await start(onTestFinished);
    const a = await net.host({ identity: "a" });
    const b = await net.join(a.invite, { identity: "b" });
    const rejected = [];
    b.on("rejected", ({ args }) => rejected.push(args.n));
    b.send("note", { n: 1 });
    await until(() => notesOf(b, 1).length === 1);
    b.impair({ loss: 1 });
    b.send("note", { n: 2 });
    const again = await net.host(...(await vanish(a, "a")));
    await until(() => b.status === "reconnecting");
    b.impair({});
    await until(() => b.status === "running");
    b.send("note", { n: 3 });
    await until(() => notesOf(again, 1).includes(3));
    expect([b.master, [...notesOf(again, 1), ...rejected].sort()]).toEqual([0, [1, 2, 3]]);
  });

  test("is refused once another player has taken over", async ({ onTestFinished }) => {
    const net = await start(onTestFinished);
    const a = await net.host({ identity: "a" });
    const b = await net.join(a.invite, {});
    const kept = await vanish(a, "a");
    await until(() => b.master === 1);
    await net.join(a.invite, {});
    await expect(net.host(...kept)).rejects.toMatchObject({ code: "not-allowed" });
  });

  test("gets a new code if its successor's coordinator has forgotten it", async ({ onTestFinished }) => {
    const net = await start(onTestFinished);
    const a = await net.host({ title: "Sunday" });
    const b = await net.join(a.invite, { identity: "b" });
    await a.leave();
    await until(() => b.master === 1);
    let aheadMs = 0;
    const server = await embedCoordinator({ port: 0, bind, login: "optional" }, { now: () => Date.now() + aheadMs });
    aheadMs = SUCCESSOR_GRACE_MS;
    const later = machinesAt(server, onTestFinished);
    const again = await later.host(...(await vanish(b, "b")));
    expect(again.invite).not.toBe(a.invite);
    expect((await later.join(again.invite, {})).listing.title).toBe("Sunday");
  });

  test("goes by its options if the settings are damaged", async ({ onTestFinished }) => {
    const net = await start(onTestFinished);
    const [options, settings] = await vanish(await net.host({ identity: "a" }), "a");
    const again = await net.host({ ...options, password: "oak" }, { ...settings, bars: "none" });
    expect([again.status, again.listing.hasPassword]).toEqual(["running", true]);
  });
});
