// What a coordinator changes about takeovers, and about what members are told. Real sockets, on loopback.

import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { host, join } from "lockstride";
import { startCoordinator } from "lockstride/server";
import { describe, expect, test, vi } from "vitest";
import { diary, notesOf } from "../match/harness.ts";
import { probe } from "../support/probe.ts";

const bind = "127.0.0.1";
const until = (condition) => vi.waitUntil(condition, { timeout: 30_000, interval: 20 });

/** Each machine reaches the coordinator through a cable of its own, which can be pulled. */
async function start(onTestFinished) {
  const server = await startCoordinator({ port: 0, bind, login: "optional" });
  onTestFinished(() => server.close());

  async function enter(begin) {
    const sockets = new Set();
    let isCut = false;
    const cable = createServer((near) => {
      const far = connect(server.port, bind);
      for (const [from, to] of [
        [near, far],
        [far, near],
      ]) {
        sockets.add(from);
        from.on("data", (data) => isCut || to.write(data));
        from.on("error", () => {}).on("close", () => isCut || to.destroy());
      }
    }).listen(0, bind);
    await once(cable, "listening");
    const match = await begin({ bind, coordinator: `http://${bind}:${cable.address().port}`, relay: "never" });
    const resets = [];
    match.on("reset", () => resets.push(match.tick));
    const unplug = () => {
      for (const socket of sockets) socket.destroy();
    };
    onTestFinished(async () => {
      await match.leave();
      unplug();
      cable.close();
    });
    function setCut(cut) {
      isCut = cut;
      match.impair({ loss: cut ? 1 : 0 });
      if (!cut) unplug();
    }
    return Object.assign(match, { resets, setCut });
  }
  return {
    host: (options) => enter((ways) => host(diary, { port: 0, ...ways, ...options })),
    join: (target, options) => enter((ways) => join(diary, target, { ...ways, ...options })),
  };
}

describe.concurrent("with a coordinator", () => {
  test("a guest who cannot reach it takes over neither by vote nor by time", async ({ onTestFinished }) => {
    const net = await start(onTestFinished);
    const a = await net.host({ seatHoldMs: 2500 });
    const b = await net.join(a.invite);
    b.setCut(true);
    await until(() => !b.players[0].connected);
    b.voteKick(0);
    a.send("note", { n: 1 });
    await sleep(4000);
    expect(b).toMatchObject({ status: "reconnecting", master: 0, outage: "own" });
    b.setCut(false);
    await until(() => b.status === "running" && notesOf(b, 0).length === 1);
    expect([a.resets, b.master]).toEqual([[], 0]);
  });

  test("the guest whom it confirmed wins against a host who was cut off", async ({ onTestFinished }) => {
    const net = await start(onTestFinished);
    const a = await net.host();
    const b = await net.join(a.invite);
    await sleep(500);
    a.setCut(true);
    a.send("note", { n: 1 });
    await until(() => b.master === 1);
    b.send("note", { n: 2 });
    a.setCut(false);
    await until(() => a.master === 1 && notesOf(b, 0).length > 0);
    expect([b.resets, notesOf(b, 0), notesOf(b, 1)]).toEqual([[], [1], [2]]);
    expect(b.players.map(({ admin }) => admin)).toEqual([true, false]);
  });

  test("a spectator is told no player's address, and still follows a takeover", async ({ onTestFinished }) => {
    const net = await start(onTestFinished);
    const a = await net.host({ password: "sesame" });
    const enter = (options) => net.join(a.invite, { password: "sesame", ...options });
    const [b, watcher, c] = [await enter(), await enter({ spectate: true }), await enter()];
    const { banCount, config, contacts, dial, links } = probe(watcher);
    await a.console(`/ban 127.0.0.9`);
    const call = dial(probe(c).fingerprint);
    await sleep(2000);
    expect(
      contacts()
        .filter(({ address }) => address)
        .map(({ seat }) => seat),
    ).toEqual([0]);
    expect(links().filter(({ isOpen }) => isOpen)).toHaveLength(1);
    expect([call.isOpen, banCount()]).toEqual([false, 0]);
    expect(probe(b).banCount()).toBe(1);
    expect([config().passwordKey, config().listing.successorSecret, watcher.invite]).toEqual([
      undefined,
      undefined,
      a.invite,
    ]);
    a.setCut(true);
    await until(() => watcher.master === 1 && watcher.status === "running");
    expect(contacts().find(({ fingerprint }) => fingerprint === probe(c).fingerprint).address).toBe("");
  });

  test("connections through a proxy on a server's own machine are one vote", async ({ onTestFinished }) => {
    const net = await start(onTestFinished);
    const { invite } = await net.host({ dedicated: true });
    const [target, ...tabs] = [await net.join(invite), await net.join(invite), await net.join(invite)];
    for (const tab of tabs) tab.voteKick(0);
    await until(() => target.status === "closed" || target.players[0].votes.length === 2);
    await sleep(500);
    expect(target.status).toBe("running");
  });

  test("a dedicated server's members get its code, and neither of its secrets", async ({ onTestFinished }) => {
    const net = await start(onTestFinished);
    const server = await net.host({ dedicated: true, password: "sesame" });
    const members = [];
    for (const spectate of [false, true]) members.push(await net.join(server.invite, { password: "sesame", spectate }));
    await server.console("/config set max-players 7");
    await until(() => members.every((member) => probe(member).config().maxPlayers === 7));
    for (const member of members) {
      const { passwordKey, seatPass, listing } = probe(member).config();
      expect([passwordKey, seatPass, listing.successorSecret]).toEqual([undefined, undefined, undefined]);
      expect(member.invite).toBe(server.invite);
    }
  });
});
