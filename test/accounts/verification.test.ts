import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { inspect } from "node:util";
import { type Account, host, join, signUp } from "lockstride";
import { serve } from "lockstride/server";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { embedCoordinator, type Service } from "../../src/coordinator/start.ts";
import { fingerprintOf, keysFromIdentity } from "../../src/link/keys.ts";
import { joinKeyOf, verificationKeyOf } from "../../src/wire/verification.ts";
import { emptyFolder } from "../cli/processes.ts";
import { until } from "../coordinator/rig.ts";
import { diary } from "../match/harness.ts";

const HERE = { bind: "127.0.0.1" };
const MINUTE_MS = 60_000;
const keyOf = (identity) => fingerprintOf(keysFromIdentity(identity).publicKey);
const seats = (match) => match.players.map(({ name, verified }) => (verified ? `${name} ✓` : name));

let clockErrorMs = 0;
let service: Service;
let ada: Account;
let bo: Account;

const start = () => embedCoordinator({ port: 0, ...HERE }, { now: () => Date.now() + clockErrorMs });
const register = (at, username) => signUp({ coordinator: at.url, username, password: "a long password" });

beforeAll(async () => {
  service = await start();
  [ada, bo] = await Promise.all([register(service, "Ada"), register(service, "Bo")]);
});
afterAll(() => service.close());

function kept(match) {
  onTestFinished(() => match.leave());
  match.on("closed", (_reason, error) => Object.assign(match, { closedWith: error.code }));
  return match;
}
const hosting = (options = {}) =>
  host(diary, { name: "Host", port: 0, coordinator: service.url, ...HERE, ...options }).then(kept);
const joining = (at, options = {}) => join(diary, `127.0.0.1:${at.port}`, { ...HERE, ...options }).then(kept);

async function askForKey(body, account = bo) {
  const headers = { authorization: `Bearer ${account.token}`, "content-type": "application/json" };
  return (await fetch(`${service.url}/v1/join-key`, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

/** Bo's account, with join keys that come from `answer` instead of the coordinator. */
async function withKeys(answer) {
  const asked = [];
  const server = createServer(async (request, response) => {
    asked.push(request.url);
    response.end(JSON.stringify(await answer(JSON.parse(await text(request)))));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const account = { coordinator: `http://127.0.0.1:${server.address().port}`, username: "Bo", token: bo.token };
  return { asked, options: { account, coordinator: service.url } };
}

test("V1 to V3: a joiner makes one request, and everyone sees who is verified", async () => {
  const a = await hosting({ account: ada, name: "ignored" });
  expect(seats(a)).toEqual(["Ada ✓"]);
  const { asked, options } = await withKeys(askForKey);
  const b = await joining(a, options);
  const c = await joining(a, { name: "Cy" });
  await until(() => b.players.length === 3);
  for (const match of [a, b, c]) expect(seats(match)).toEqual(["Ada ✓", "Bo ✓", "Cy"]);
  expect(asked).toEqual(["/v1/join-key"]);
});

describe("V3: a forged join key is refused, and seats nobody", () => {
  const aged = (ageMs) => async (body) => {
    clockErrorMs = -ageMs;
    return askForKey(body).finally(() => (clockErrorMs = 0));
  };
  const signedWith = (verificationKeyFor) => async (body) => {
    const claim = await askForKey(body);
    return {
      ...claim,
      key: Buffer.from(joinKeyOf(verificationKeyFor(body.server), claim, body.identity)).toString("hex"),
    };
  };
  test.each([
    ["made for another server, as a host could keep one", (body) => askForKey({ ...body, server: keyOf("elsewhere") })],
    ["made for another identity", (body) => askForKey({ ...body, identity: keyOf("somebody else") })],
    ["made for another name", async (body) => ({ ...(await askForKey(body)), username: "Ada" })],
    [
      "made for another account",
      async (body) => ({ ...(await askForKey(body)), account: (await askForKey(body, ada)).account }),
    ],
    ["with a fresher time", async (body) => ({ ...(await aged(9 * MINUTE_MS)(body)), time: Date.now() })],
    ["older than five minutes", aged(5.2 * MINUTE_MS)],
    ["V1: signed with the server's identifier", signedWith((server) => Buffer.from(server))],
    [
      "V1: signed with a verification key under another secret",
      signedWith((server) => verificationKeyOf(Buffer.alloc(32), server)),
    ],
  ])("%s", async (_what, forge) => {
    const a = await hosting();
    await expect(joining(a, (await withKeys(forge)).options)).rejects.toMatchObject({ code: "unverified" });
    expect([seats(a), a.stats.dropped.V3]).toEqual([["Host"], 1]);
  });

  test("while one just under five minutes old is good", async () => {
    const a = await hosting();
    await joining(a, (await withKeys(aged(4.8 * MINUTE_MS))).options);
    expect(seats(a)).toEqual(["Host", "Bo ✓"]);
  });

  test("V2: no byte can move from one part of a key to the next", () => {
    const verificationKey = Buffer.alloc(32);
    const key = (account, username, time, identity) =>
      joinKeyOf(verificationKey, { account, username, time }, identity);
    for (const other of [key("aB", "o", 123, "ab"), key("a", "Bo1", 23, "ab"), key("a", "Bo", 12, "3ab")]) {
      expect(other).not.toEqual(key("a", "Bo", 123, "ab"));
    }
  });
});

test.each([-3, 3])("V3: clocks that are %i hours off the coordinator's do no harm", async (hours) => {
  clockErrorMs = hours * 60 * MINUTE_MS;
  onTestFinished(() => {
    clockErrorMs = 0;
  });
  const a = await hosting();
  await joining(a, { account: bo });
  expect(seats(a)).toEqual(["Host", "Bo ✓"]);
});

test("verifiedOnly refuses guests, spectators too, and still does after a takeover", async () => {
  const a = await hosting({ account: ada, verifiedOnly: true });
  const b = await join(diary, a.invite, { account: bo, ...HERE }).then(kept);
  for (const spectate of [false, true]) {
    await expect(joining(a, { name: "Bo", spectate })).rejects.toMatchObject({ code: "unverified" });
  }
  await a.leave();
  await until(() => b.master === b.seat);
  await expect(joining(b, { name: "Ada" })).rejects.toMatchObject({ code: "unverified" });
  const back = await joining(b, { account: ada });
  expect([back.seat, seats(b)]).toEqual([0, ["Ada ✓", "Bo ✓"]]);
});

test("V4: a guest gives a name up to its account, and never gets it again", async () => {
  const a = await hosting();
  await joining(a, { name: "ＢＯ" });
  const b = await joining(a, { account: bo, identity: "shared computer" });
  expect(seats(a)).toEqual(["Host", "ＢＯ (2)", "Bo ✓"]);
  expect(await a.console("/promote bo")).toBe("Bo is an admin.");
  await b.leave();
  await until(() => a.players.length === 2);

  const guest = await joining(a, { name: "Bo", identity: "shared computer" });
  expect(a.players[2]).toMatchObject({ seat: 3, name: "Bo (3)", verified: false, admin: false });
  expect(await guest.console("/kick Host")).toBe("Only an admin may use /kick.");
  await joining(a, { account: bo });
  expect(a.players[2]).toMatchObject({ seat: 2, name: "Bo", verified: true, admin: true });
});

test("an account takes its seat along to another device, but not the host's", async () => {
  const a = await hosting({ account: ada });
  const first = await joining(a, { account: bo });
  const second = await joining(a, { account: bo });
  await until(() => first.closedWith);
  expect([first.closedWith, second.seat, seats(a)]).toEqual(["replaced", 1, ["Ada ✓", "Bo ✓"]]);
  expect(a.state.comings).toHaveLength(2);
  await expect(joining(a, { account: ada })).rejects.toMatchObject({ code: "not-allowed" });
});

test("a save keeps a seat for its account, and vouches for nobody", async () => {
  const before = await hosting({ identity: "the host's" });
  await joining(before, { account: bo });
  const save = await before.save();
  await before.leave();
  const a = await hosting({ save, identity: "the host's" });
  expect(seats(a)).toEqual(["Host", "Bo"]);
  expect((await joining(a, { name: "Bo" })).seat).toBe(2);
  expect((await joining(a, { account: bo })).seat).toBe(1);
  expect(seats(a)).toEqual(["Host", "Bo ✓", "Bo (2)"]);
});

test("a ban follows the account to a new key, and a kick does too", async () => {
  const a = await hosting();
  await joining(a, { account: bo });
  await joining(a, { account: ada });
  await a.console("/ban bo griefing");
  await a.console("/kick ada");
  await until(() => a.players.length === 1);
  await expect(joining(a, { account: bo })).rejects.toMatchObject({
    code: "banned",
    message: expect.stringContaining("griefing"),
  });
  await expect(joining(a, { account: ada })).rejects.toMatchObject({ code: "kicked" });
});

test("the kick of a watching account follows it to a new key, and spares a guest of that name", async () => {
  const a = await hosting();
  await joining(a, { account: ada, spectate: true });
  await a.console("/kick Ada");
  const { tick } = a;
  await until(() => a.tick > tick);
  await expect(joining(a, { account: ada })).rejects.toMatchObject({ code: "kicked" });
  expect((await joining(a, { name: "Ada" })).status).toBe("running");
});

test("a kick reaches the account's second device, which is on its way in", async () => {
  const a = await hosting();
  await joining(a, { account: bo });
  let kick: Promise<string> | undefined;
  const onProgress = ({ stage }) => {
    if (stage === "downloading") kick ??= a.console("/kick Bo");
  };
  await expect(joining(a, { account: bo, onProgress })).rejects.toMatchObject({ code: "kicked" });
  expect([await kick, seats(a)]).toEqual(["Bo was kicked.", ["Host"]]);
});

test("a guest who watches under an absent account's name is not taken for that account", async () => {
  const a = await hosting();
  await (await joining(a, { account: bo })).leave();
  await until(() => a.players.length === 1);
  const watcher = await joining(a, { name: "Bo", spectate: true });
  expect(await a.console("/promote Bo")).toBe("Bo is an admin whenever that account signs in.");
  expect(await watcher.console("/bans")).toBe("Only an admin may use /bans.");
});

test("a server starts again after the ban of an account whose key has gone to another seat", async () => {
  const options = { port: 0, ...HERE, coordinator: service.url, dataDir: emptyFolder() };
  const first = await serve(diary, options);
  onTestFinished(() => first.close());
  await (await joining(first, { account: bo, identity: "shared computer" })).leave();
  await until(() => first.match.players.length === 0);
  await joining(first, { name: "Cy", identity: "shared computer" });
  await first.console("/mute Bo");
  await first.console("/ban Bo");
  await first.close();
  const second = await serve(diary, options);
  onTestFinished(() => second.close());
  await expect(joining(second, { account: bo })).rejects.toMatchObject({ code: "banned" });
});

test("with the coordinator down, a held seat is taken back, and a new verified join says why it fails", async () => {
  const doomed = await start();
  const [cy, di] = await Promise.all([register(doomed, "Cy"), register(doomed, "Di")]);
  const a = await hosting({ coordinator: doomed.url, verifiedOnly: true, dedicated: true });
  const before = await joining(a, { account: cy, identity: "Cy's key" });
  await doomed.close();
  const after = await joining(a, { account: cy, identity: "Cy's key" });
  expect([after.seat, seats(a)]).toEqual([before.seat, ["Cy ✓"]]);
  const failure = await joining(a, { account: di }).catch((error) => error);
  expect([failure.code, failure.message]).toEqual(["unreachable", expect.stringMatching(/coordinator.*verified/)]);
});

test("hosting says what is wrong with an account, or without one", async () => {
  await expect(hosting({ account: { ...ada, token: "revoked" } })).rejects.toMatchObject({ code: "signed-out" });
  await expect(hosting({ visibility: "public" })).rejects.toMatchObject({ code: "unverified" });
  await expect(hosting({ coordinator: undefined, verifiedOnly: true })).rejects.toMatchObject({
    code: "invalid-option",
  });
  const misfit = await hosting({ account: { token: "the secret" } }).catch((error) => error);
  expect([misfit.code, misfit.message.includes("the secret")]).toEqual(["invalid-option", false]);
});

test("a host without a coordinator seats an account as a guest, and nobody is asked", async () => {
  const a = await hosting({ coordinator: undefined });
  const { asked, options } = await withKeys(askForKey);
  await joining(a, options);
  expect([seats(a), asked]).toEqual([["Host", "Bo"], []]);
});

test("an account that is logged shows no token", () => {
  expect([inspect(ada).includes("Ada"), inspect(ada).includes(ada.token)]).toEqual([true, false]);
});

test("a guest whose name looks like an account's is numbered, before that account comes and after", async () => {
  const match = await hosting();
  const enter = (options) => joining(match, options);
  await enter({ name: "B0" });
  await enter({ account: bo });
  await enter({ name: "\u0412o" });
  expect(seats(match)).toEqual(["Host", "B0 (2)", "Bo ✓", "\u0412o (3)"]);
});

test.each(["is in", "has left"])(
  "a guest who signs in to an account that %s gets its seat, and keeps no other",
  async (when) => {
    const match = await hosting();
    const enter = (options) => joining(match, options);
    const first = await enter({ account: bo });
    const guest = await enter({ name: "Guest", identity: "laptop" });
    if (when === "has left") await first.leave();
    const second = await enter({ account: bo, identity: "laptop" });
    expect([second.seat, seats(match)]).toEqual([1, ["Host", "Bo ✓"]]);
    await until(() => guest.closedWith === "replaced" && first.status === "closed");
  },
);
