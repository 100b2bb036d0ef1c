import { SignJWT, UnsecuredJWT } from "jose";
import { host, join, openReplay, signIn, signUp } from "lockstride";
import { serve, startCoordinator } from "lockstride/server";
import { simulate } from "lockstride/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { checkCoordinatorOptions } from "../../src/coordinator/options.ts";
import { emptyFolder } from "../cli/processes.ts";
import { until } from "../coordinator/rig.ts";
import { diaryGame } from "../match/harness.ts";
import { issuerStandIn, newKey } from "./issuer-stand-in.ts";
import { realIssuer } from "./real-issuer.ts";
import { accountsService, outcome, PASSWORD } from "./rig.ts";

const HERE = { bind: "127.0.0.1" };
const MINUTE = 60_000;

async function coordinatorWith(options) {
  const service = await startCoordinator({ port: 0, ...HERE, ...options });
  onTestFinished(() => service.close());
  return service.url;
}

async function withIssuer(prepare = (_issuer) => ({})) {
  const issuer = await issuerStandIn();
  const rig = await accountsService({ openId: { ...issuer.settings, ...prepare(issuer) } });
  const show = (jwt, username?) => signIn({ coordinator: rig.coordinator, jwt, username });
  const enter = async (claims?, key?) => show(await issuer.sign(claims, key));
  return { issuer, rig, show, enter, fetches: () => issuer.requests.filter((url) => url === "/keys").length };
}

function kept(match) {
  onTestFinished(() => match.leave());
  return match;
}

test("a real OpenID provider's tokens sign in, also after it has changed its key, and while it is away", async () => {
  const issuer = await realIssuer({ u1: { preferred_username: "Ada" }, u2: { preferred_username: "Bo" } });
  const coordinator = await coordinatorWith({ loginIssuer: issuer.url, loginAudience: "game", passwordSignUp: false });
  const old = await issuer.logIn("u1");
  const ada = await signIn({ coordinator, jwt: old });
  expect(JSON.parse(JSON.stringify(ada))).toEqual({
    coordinator: `${coordinator}/`,
    username: "Ada",
    token: ada.token,
  });
  expect(await outcome(signIn({ coordinator, jwt: await issuer.logIn("u1", "shop") }))).toBe("wrong-password");
  expect(await outcome(signUp({ coordinator, username: "Cy", password: PASSWORD }))).toBe("not-allowed");
  expect(await (await fetch(`${coordinator}/v1`)).json()).toMatchObject({ jwt: true, passwordSignUp: false });

  await issuer.rotate();
  expect((await signIn({ coordinator, jwt: await issuer.logIn("u1") })).id).toBe(ada.id);
  expect(await outcome(signIn({ coordinator, jwt: old }))).toBe("wrong-password");
  const jwt = await issuer.logIn("u2");
  issuer.stop();
  await (await signIn({ coordinator, jwt })).requestFriend("Ada");
  expect(await (await signIn(ada)).friends()).toMatchObject([{ username: "Bo", status: "incoming" }]);
});

describe("a token", () => {
  test("is refused with the reason, which quotes none of it, and makes no account", async () => {
    const { issuer, rig, show } = await withIssuer();
    const now = rig.clock.now / 1000;
    const claims = { iss: issuer.settings.issuer, aud: "game", sub: "1", name: "Ada", exp: now + 60 };
    const publicKey = new TextEncoder().encode(JSON.stringify(issuer.keys[0].jwk));
    const own = await newKey("first");
    const [head, , signature] = (await issuer.sign()).split(".");
    const cases = [
      ['"iss" claim is not', issuer.sign({ iss: `${claims.iss}/` })],
      ['"aud" claim is not', issuer.sign({ aud: ["shop", "games"] })],
      ['no "aud"', issuer.sign({ aud: undefined })],
      ['no "exp"', issuer.sign({ exp: undefined })],
      ["expired", issuer.sign({ exp: now - 5 })],
      ["not valid yet", issuer.sign({ nbf: now + 6 })],
      ["event", issuer.sign({ events: {} })],
      ...[undefined, "", 7, "a\0", "x".repeat(256)].map((sub) => ['"sub"', issuer.sign({ sub })]),
      ["not signed by one of", new UnsecuredJWT(claims).encode()],
      ["not signed by one of", new SignJWT(claims).setProtectedHeader({ alg: "HS256", kid: "first" }).sign(publicKey)],
      ["no key", issuer.sign({}, { ...own, header: { ...own.header, jwk: own.jwk, jku: `${claims.iss}/mine` } })],
      ["no key", [head, (await issuer.sign({ sub: "2" })).split(".")[1], signature].join(".")],
      ...["hunter2", "hunter2.b.c", "hunter2...."].map((text) => ["not a signed JWT", text]),
    ];
    for (const [reason, signing] of cases) {
      const jwt = await signing;
      const error = await show(jwt).catch((error) => error);
      expect(error).toMatchObject({ code: "wrong-password", message: expect.stringContaining(reason) });
      expect([error.message, ...rig.logs].join()).not.toContain(jwt.slice(0, 7));
    }
    expect(issuer.requests).not.toContain("/mine");
    expect((await show(await issuer.sign({ aud: ["shop", "game"], exp: now - 4, sub: "3" }))).username).toBe("Ada");
  });

  test("gives a username that is fit to show, whatever its claims hold", async () => {
    const { issuer, show, enter } = await withIssuer();
    const cases = [
      [{ preferred_username: "ada", nickname: "x", name: "y" }, /^ada$/],
      [{ preferred_username: "bo@example.com", nickname: 7, name: " Bo\n\u202eBerg " }, /^Bo Berg$/],
      [{ name: "Аdа" }, /^Аdа#\d{4}$/],
      [{ name: "Cy (2)" }, /^Cy \(2\)#\d{4}$/],
      [{ name: `x${"😀".repeat(40)}` }, /^x(😀){15}$/],
      [{ name: `x${"😀".repeat(41)}` }, /^x(😀){13}#\d{4}$/],
      [{ name: "\u200b\u0301" }, /^Player$/],
    ];
    for (const [index, [claims, username]] of cases.entries()) {
      expect((await enter({ sub: `${index}`, ...claims })).username).toMatch(username);
    }
    expect((await show(await issuer.sign({ sub: "a", name: "Di" }), "Admin")).username).toBe("Di");
    const nameless = await issuer.sign({ sub: "b", name: undefined });
    expect([await outcome(show(nameless)), await outcome(show(nameless, "di"))]).toEqual([
      "username-needed",
      "name-taken",
    ]);
    expect([(await show(nameless, "Ed")).username, (await show(nameless)).username]).toEqual(["Ed", "Ed"]);
  });

  test("is refused where no issuer is set", async () => {
    const { coordinator } = await accountsService();
    expect(await outcome(signIn({ coordinator, jwt: "a.b.c" }))).toBe("not-allowed");
  });
});

describe("the issuer's keys", () => {
  test("are followed when they have no id, or a new one has the old id, and a withdrawn one stops counting", async () => {
    const { issuer, rig, enter } = await withIssuer();
    await enter();
    issuer.keys = [await newKey("first")];
    expect(await outcome(enter())).toBe("ok");
    issuer.keys = [await newKey(), await newKey(), await newKey("e", "EdDSA")];
    const [old, fresh, edwards] = issuer.keys;
    for (const key of [fresh, old, edwards]) expect(await outcome(enter({}, key))).toBe("ok");
    expect(await outcome(enter({ aud: "shop" }, fresh))).toBe("wrong-password");
    expect(await outcome(enter({}, await newKey()))).toBe("wrong-password");
    issuer.keys = [fresh];
    rig.clock.now += 10 * MINUTE;
    expect([await outcome(enter({}, old)), await outcome(enter({}, fresh))]).toEqual(["wrong-password", "ok"]);
  });

  test("are fetched seldom, however many tokens name an unknown one", async () => {
    const { rig, enter, fetches } = await withIssuer();
    for (let count = 0; count < 3; count++) await enter();
    expect(fetches()).toBe(1);
    const key = await newKey("made up");
    for (let count = 0; count < 12; count++) expect(await outcome(enter({}, key))).toBe("wrong-password");
    expect(fetches()).toBe(5);
    rig.clock.now += 10_000;
    await outcome(enter({}, key));
    expect(fetches()).toBe(6);
  });

  test.each([
    ["drops the connection", (response) => response.destroy()],
    ["answers 500", (response) => response.writeHead(500).end("{}")],
    ["redirects", (response) => response.writeHead(302, { location: "/keys" }).end()],
    ["sends a page", (response) => response.end("<html>")],
    ["sends no keys", (response) => response.end("{}")],
  ])("serve for a day while it %s, and signing in recovers unaided", async (_, trouble) => {
    const { issuer, rig, enter } = await withIssuer((it) => ({ jwks: `${it.settings.issuer}/keys` }));
    const ada = await enter();
    issuer.trouble = trouble;
    rig.clock.now += 23 * 60 * MINUTE;
    expect([await outcome(enter()), await outcome(enter({}, await newKey("new")))]).toEqual(["ok", "unreachable"]);
    rig.clock.now += 60 * MINUTE;
    expect([await outcome(enter()), await outcome(signIn(ada))]).toEqual(["unreachable", "ok"]);
    expect(rig.logs.filter((line) => line.includes("cannot be fetched"))).toHaveLength(1);
    issuer.trouble = undefined;
    expect(await outcome(enter())).toBe("ok");
    expect(new Set(issuer.requests)).toEqual(new Set(["/keys"]));
  });

  test.each([
    [{ issuer: "https://other.example" }, "calls itself"],
    [{ jwks_uri: "ftp://127.0.0.1/keys" }, "no https:// URL"],
  ])("are not taken from a discovery document with %j, which does not stop the start", async (discovery, cause) => {
    const { issuer, rig, enter } = await withIssuer((it) => void Object.assign(it, { discovery }));
    expect(await outcome(enter())).toBe("unreachable");
    expect(rig.logs.join()).toContain(cause);
    issuer.discovery = {};
    expect(await outcome(enter())).toBe("ok");
  });
});

test("without password sign-up, the accounts that have a password go on working", async () => {
  const dataDir = emptyFolder();
  await (await accountsService({ dataDir })).signUp("Ada");
  const rig = await accountsService({ dataDir, passwordSignUp: false });
  expect([await outcome(rig.signIn("Ada")), await outcome(rig.signUp("Bo"))]).toEqual(["ok", "not-allowed"]);
});

test.each([
  [{ loginIssuer: "https://id.invalid" }, /needs both/],
  [{ loginJwks: "https://id.invalid/keys", loginAudience: "game" }, /needs both/],
  [{ loginIssuer: "http://localhost.invalid", loginAudience: "game" }, /loginIssuer must be an https/],
  [{ loginIssuer: "studio", loginAudience: "game", loginJwks: "http://id.invalid" }, /loginJwks must be an https/],
  [{ passwordSignUp: "no" }, /true or false/],
])("the options %j are refused", (options, message) => {
  expect(() => checkCoordinatorOptions(options)).toThrow(message);
});

describe("player.id", () => {
  const game = diaryGame({
    setup: (ctx) => ({ first: ctx.players.map(({ id }) => id), joined: [], now: [] }),
    onJoin: (state, { id }) => void state.joined.push(id),
    onLeave() {},
    step(state, ctx) {
      state.now = ctx.players.map(({ id }) => id);
    },
  });
  const ids = ({ players }) => players.map(({ id }) => id);

  async function studio() {
    const issuer = await issuerStandIn();
    const coordinator = await coordinatorWith({ loginIssuer: issuer.settings.issuer, loginAudience: "game" });
    const enter = async (name) => signIn({ coordinator, jwt: await issuer.sign({ sub: name, name }) });
    return { coordinator, enter, ada: await enter("Ada"), bo: await enter("Bo") };
  }
  const joining = (at, options) => join(game, `127.0.0.1:${at.port}`, { ...HERE, ...options }).then(kept);

  test("is the account's in the match, the rules, a replay and a save, and null for a guest", async () => {
    const { ada, bo } = await studio();
    const a = kept(await host(game, { account: ada, port: 0, ...HERE }));
    const b = await joining(a, { account: bo, identity: "Bo's laptop" });
    const c = await joining(a, { name: "Cy" });
    const all = [ada.id, bo.id, null];
    await until(() => [a, b, c].every((match) => match.state.now.length === 3));
    for (const match of [a, b, c]) {
      expect(ids(match)).toEqual(all);
      expect(match.state).toEqual({ first: [ada.id], joined: all, now: all });
    }
    const replay = await openReplay(game, await a.replay());
    replay.seek(replay.length);
    expect([ids(replay), replay.state.now]).toEqual([all, all]);

    const save = await a.save();
    expect(ids(simulate(game, { save }))).toEqual(all);
    const next = kept(await host(game, { account: ada, port: 0, ...HERE, save, lobby: false }));
    expect(ids(next)).toEqual(all);
    // The key takes the seat back, but nothing vouches for the account.
    await joining(next, { identity: "Bo's laptop" });
    expect(ids(next)).toEqual([ada.id, null, null]);
  });

  test("is what a server's admit is told, and its admins and bans hold for such accounts", async () => {
    const { coordinator, enter, ada, bo } = await studio();
    const asked = [];
    const admit = (applicant) => asked.push(applicant) > 0 && (applicant.id !== null || "Members only.");
    const server = await serve(game, { coordinator, port: 0, ...HERE, admit, autoPause: false });
    onTestFinished(() => server.close());
    await expect(joining(server, { name: "Ada" })).rejects.toMatchObject({ message: "Members only." });
    await joining(server, { account: ada, ticket: "t" });
    expect(asked[1]).toEqual({ name: "Ada", id: ada.id, ticket: "t", spectator: false });

    await server.console("/promote Ada");
    const otherDevice = await joining(server, { account: await enter("Ada") });
    expect(otherDevice.players).toMatchObject([{ id: ada.id, admin: true, verified: true }]);
    await server.console("/ban Bo");
    await bo.delete();
    expect(await outcome(joining(server, { account: await enter("Bo") }))).toBe("banned");
    expect(asked).toHaveLength(2);
  });

  test("can be given to a simulated player", () => {
    expect(simulate(game, { players: [{ id: "ada" }, {}] }).state.joined).toEqual(["ada", null]);
  });
});
