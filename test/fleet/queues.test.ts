import { setTimeout as sleep } from "node:timers/promises";
import { findMatch, join, joinOrHost, signUp } from "lockstride";
import { describe, expect, test } from "vitest";
import { concurrentTest } from "../support/concurrent.ts";
import { contest } from "./game.ts";
import {
  coordinator,
  FLEET_SECRET,
  find,
  fleetAt,
  game,
  idleProcess,
  meet,
  namesIn,
  playsOn,
  service,
  until,
} from "./rig.ts";

idleProcess();

const QUEUES = {
  duel: { players: 2 },
  four: { players: 4, options: { map: "crater" } },
  brawl: { minPlayers: 2, maxPlayers: 5, startAfterMs: 1000 },
  filled: { players: 3, computersAfterMs: 500 },
  ranked: { players: 2, ratingWindow: 50, ratingWindowPerSecond: 200 },
  members: { players: 2, verifiedOnly: true },
  broken: { players: 1, options: { map: "broken" } },
};

const SET_UPS = {
  "on a fleet": async () => ({ ...(await service({ queues: QUEUES })), own: {} }),
  "without a fleet": async () => ({ ...(await coordinator()), own: { queues: QUEUES } }),
};

describe.each(Object.entries(SET_UPS))("%s", (where, setUp) => {
  async function queue() {
    const { url, own } = await setUp();
    return { url, search: (name, queue, options = {}) => find(url, name, { queue, ...own, ...options }) };
  }

  concurrentTest("a queue's players get a started match, which a stranger cannot enter", async () => {
    const { url, search } = await queue();
    const matches = await Promise.all(["Ada", "Bo", "Cy", "Di"].map((name) => search(name, "four")));
    for (const match of matches) {
      expect(namesIn(match)).toEqual(["Ada", "Bo", "Cy", "Di"]);
      expect([match.options, match.state.points.size]).toEqual([{ map: "crater" }, 4]);
      expect(match.master === null).toBe(where === "on a fleet");
    }
    await matches.find(({ seat, master }) => seat !== master).leave();
    const stays = matches.find(({ status }) => status !== "closed");
    await until(() => stays.players.length === 3);
    for (const spectate of [false, true]) {
      const stranger = join(game, stays.invite, { coordinator: url, bind: "127.0.0.1", spectate });
      const message = expect.stringContaining(where === "on a fleet" ? "seats are reserved" : "Ask an admin");
      await expect(stranger).rejects.toMatchObject({ code: "not-allowed", message });
      await expect(stranger, "what sends a late comer back to the queue").rejects.toHaveProperty(
        "detail.case",
        "whitelist",
      );
    }
    await playsOn(stays);
  });

  concurrentTest("the least number of players is enough only after the wait", async () => {
    const { search } = await queue();
    const startedAt = performance.now();
    const searches = ["Ada", "Bo", "Cy"].map((name) => search(name, "brawl"));
    const [match] = await Promise.all(searches);
    expect(performance.now() - startedAt).toBeGreaterThanOrEqual(1000);
    expect(match.players.length).toBe(3);
    expect([...new Set(searches[0].progress.map(({ stage }) => stage))]).toEqual([
      "connecting",
      "searching",
      "joining",
    ]);
  });

  concurrentTest("computers fill a match after the stated time", async () => {
    const { search } = await queue();
    const match = await search("Ada", "filled");
    expect(match.players.map(({ computer }) => computer)).toEqual([false, true, true]);
    await playsOn(match);
  });

  concurrentTest("a party waits for its members, and is not split", async () => {
    const { search } = await queue();
    const party = (key) => ({ party: { key, size: 2 } });
    const ada = search("Ada", "four", party("red"));
    await ada.at("waiting-for-party");
    await expect(search("Odd", "four", { party: { key: "red", size: 3 } })).rejects.toThrow("gave its size as 2");
    await expect(search("Big", "four", { party: { key: "x", size: 5 } })).rejects.toThrow("does not fit");
    const lone = search("Lone", "four");
    await lone.at("searching");
    const rest = [search("Cy", "four", party("blue")), search("Di", "four", party("blue"))];
    await Promise.all(rest.map(({ at }) => at("searching")));
    await expect(search("Third", "four", party("blue"))).rejects.toMatchObject({ code: "full" });
    await Promise.all([ada, search("Bo", "four", party("red")), ...rest]);
    expect(namesIn(ada.match)).toEqual(["Ada", "Bo", "Cy", "Di"]);
    expect(lone.match).toBeUndefined();
  });

  concurrentTest("near ratings meet at once, and far ones once the window has widened", async () => {
    const { search } = await queue();
    const startedAt = performance.now();
    const far = search("Far", "ranked", { rating: 90_000 });
    await far.at("searching");
    const [ada] = await Promise.all([
      search("Ada", "ranked", { rating: 1000 }),
      search("Bo", "ranked", { rating: 1040 }),
    ]);
    expect(namesIn(ada)).toEqual(["Ada", "Bo"]);
    await search("Cy", "ranked", { rating: 89_650 });
    expect(performance.now() - startedAt).toBeGreaterThanOrEqual(1500);
    expect(namesIn(await far)).toEqual(["Cy", "Far"]);
  });

  concurrentTest("one who cancels is matched with nobody, also while joining", async () => {
    const { search } = await queue();
    const early = search("Early", "duel");
    await early.at("searching");
    early.cancel();
    await expect(early).rejects.toMatchObject({ code: "aborted" });
    const ada = search("Ada", "duel");
    await ada.at("searching");
    const late = search("Late", "duel", { onProgress: ({ stage }) => stage === "joining" && late.cancel() });
    await expect(late).rejects.toMatchObject({ code: "aborted" });
    const bo = search("Bo", "duel");
    expect(namesIn(await ada)).toEqual(["Ada", "Bo"]);
    expect((await bo).invite).toBe(ada.match.invite);
  });

  concurrentTest("an account waits once, plays under its name, and guests stay out of a verified queue", async () => {
    const { url, search } = await queue();
    const [ada, bo] = await Promise.all(
      ["Ada", "Bob"].map((username) => signUp({ coordinator: url, username, password: "a long enough password" })),
    );
    await expect(search("Guest", "members")).rejects.toMatchObject({ code: "unverified" });
    await expect(search("", "members", { account: { ...ada, token: "lockstride1_x" } })).rejects.toMatchObject({
      code: "signed-out",
    });
    const first = search("", "members", { account: ada });
    await first.at("searching");
    const second = search("", "members", { account: ada });
    await expect(first).rejects.toMatchObject({ code: "replaced" });
    const [match] = await Promise.all([second, search("", "members", { account: bo })]);
    expect(match.players.map(({ name, verified }) => [name, verified]).sort()).toEqual([
      ["Ada", true],
      ["Bob", true],
    ]);
  });

  concurrentTest("a game that cannot start ends the search with the cause", async () => {
    const { search } = await queue();
    await expect(search("Ada", "broken")).rejects.toThrow("no such map");
  });

  concurrentTest("everyone who gives one key at once is in one match, and another key has its own", async () => {
    const { url } = await queue();
    const names = ["Ada", "Bo", "Cy", "Di", "Ed"];
    const [other, ...matches] = await Promise.all([
      meet(url, "Other", "table-8"),
      ...names.map((name) => meet(url, name, "table-7")),
    ]);
    await until(() => matches.every(({ players }) => players.length === 5));
    expect(new Set(matches.map(({ invite }) => invite)).size).toBe(1);
    expect(namesIn(other)).toEqual(["Other"]);
    await expect(meet(url, "New", "table-7", {}, contest("2"))).rejects.toMatchObject({ code: "incompatible" });
  });
});

concurrentTest("a key leads to its match after the first host has gone, and to a new one after all have", async () => {
  const { url } = await coordinator();
  const ada = await meet(url, "Ada", "table");
  const others = await Promise.all(["Bo", "Cy"].map((name) => meet(url, name, "table")));
  await ada.leave();
  const di = await meet(url, "Di", "table");
  expect(namesIn(di)).toEqual(["Bo", "Cy", "Di"]);
  const host = others.find(({ seat }) => seat === di.master);
  for (const match of [...others, di]) if (match !== host) await match.leave();
  await until(() => host.players.length === 1);
  await sleep(600);
  await host.leave();
  const ed = await meet(url, "Ed", "table");
  expect([namesIn(ed), ed.seat, ed.master]).toEqual([["Ed"], 0, 0]);
});

concurrentTest("reserved seats hold after a takeover", async () => {
  const { url } = await coordinator();
  const matches = await Promise.all(
    ["Ada", "Bo", "Cy", "Di"].map((name) => find(url, name, { queue: "four", queues: QUEUES })),
  );
  const { master, invite } = matches[0];
  await matches.find(({ seat }) => seat === master).leave();
  const stays = matches.find(({ status }) => status !== "closed");
  await until(() => stays.master !== master && stays.status === "running");
  await expect(join(game, invite, { coordinator: url, bind: "127.0.0.1" })).rejects.toMatchObject({
    code: "not-allowed",
  });
});

concurrentTest("a bare coordinator pairs two players, and keeps other versions and other rules apart", async () => {
  const { url } = await coordinator({ login: "required" });
  const apart = [
    find(url, "New", {}, contest("2")),
    find(url, "Crater", { queues: { duel: { options: { map: "crater" } } } }),
  ];
  await Promise.all(apart.map(({ at }) => at("searching")));
  const [ada] = await Promise.all([find(url, "Ada"), find(url, "Bo")]);
  expect(namesIn(ada)).toEqual(["Ada", "Bo"]);
  expect(apart.map(({ match }) => match)).toEqual([undefined, undefined]);
});

concurrentTest("a search and its fleet outlast their coordinator's restart", async () => {
  const options = { fleetSecret: FLEET_SECRET, secret: "the same secret both times" };
  const first = await coordinator(options);
  await fleetAt(first.url);
  const ada = find(first.url, "Ada");
  await ada.at("searching");
  await first.close();
  await ada.at("connecting");
  const second = await coordinator({ ...options, port: first.port });
  const [match] = await Promise.all([ada, find(second.url, "Bo")]);
  expect(namesIn(match)).toEqual(["Ada", "Bo"]);
});

concurrentTest("a search that no fleet can serve is told why", async () => {
  const { url } = await service();
  const refusals = [
    find(url, "Ada", { queue: "dual" }),
    find(url, "Bo", {}, contest("2")),
    meet(url, "Cy", "k", {}, contest("2")),
  ];
  await expect(refusals[0]).rejects.toMatchObject({
    code: "invalid-option",
    message: expect.stringContaining('Did you mean "duel"'),
  });
  for (const search of refusals.slice(1)) {
    await expect(search).rejects.toMatchObject({
      code: "incompatible",
      message: expect.stringContaining('servers run "1"'),
    });
  }
});

concurrentTest("a coordinator that is not there is named", async () => {
  const { url, close } = await coordinator();
  await close();
  await expect(find(url, "Ada")).rejects.toMatchObject({ code: "unreachable", message: expect.stringContaining(url) });
});

test.each([
  [{}, "needs the option coordinator"],
  [{ queue: "" }, "queue of findMatch must be"],
  [{ queues: { duel: {} }, queue: "dual" }, 'Did you mean "duel"'],
  [{ queues: { default: { player: 2 } } }, 'Did you mean "players"'],
  [{ queues: { default: { players: 2, maxPlayers: 3 } } }, "either players"],
  [{ queues: { default: { minPlayers: 4, maxPlayers: 3 } } }, "minPlayers above"],
  [{ queues: { default: { players: 101 } } }, "from 1 to 100"],
  [{ queues: { default: { options: { map: "moon" } } } }, "moon"],
  [{ party: { key: "a" } }, "{ key, size }"],
  [{ rating: Number.NaN }, "rating of findMatch must be a number"],
  [{ spectate: true }, 'no option "spectate"'],
])("findMatch refuses %j", async (options, words) => {
  await expect(findMatch(game, options)).rejects.toMatchObject({
    code: "invalid-option",
    message: expect.stringContaining(words),
  });
});

test("joinOrHost needs a key", async () => {
  await expect(joinOrHost(game, { coordinator: "http://127.0.0.1:1" })).rejects.toThrow("needs the option key");
});
