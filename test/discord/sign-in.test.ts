// The coordinator's dealings with Discord.
import { startCoordinator } from "lockstride/server";
import { describe, expect, test, vi } from "vitest";
import { PASS_LIFE_MS } from "../../src/coordinator/discord/pass.ts";
import { accountsService } from "../accounts/rig.ts";
import { ask } from "../coordinator/rig.ts";
import { onTestFinished } from "../support/concurrent.ts";
import { activity } from "./rig.ts";
import { BOT_TOKEN, CLIENT_ID, CLIENT_SECRET, discordStandIn, INSTANCE, tooFast, user } from "./stand-in.ts";

const PAGE = "https://game.example/play";
const KEYS = { server: "a".repeat(32), identity: "b".repeat(32) };
const times = <T>(count: number, make: (index: number) => T): T[] => Array.from({ length: count }, (_, i) => make(i));

/** The accounts alone, whose limits go by a clock that stands still. */
async function frozen(changes = {}) {
  const discord = await discordStandIn();
  discord.limit.calls = 1e6;
  const { discordUrl: origin } = discord.options;
  const settings = {
    clientId: CLIENT_ID,
    clientSecret: CLIENT_SECRET,
    botToken: BOT_TOKEN,
    redirectUris: [PAGE],
    origin,
  };
  const rig = await accountsService({ discord: { ...settings, ...changes } });
  const post = (path: string, body: object) => ask({ url: rig.coordinator.slice(0, -1) }, path, undefined, body);
  const signIn = (code: string, instance = INSTANCE) => post("v1/discord/activity", { code, instance });
  return { ...rig, discord, post, signIn };
}

describe("an Activity's sign-in", () => {
  test("gives one account to one user, whatever they are called", async () => {
    const { passOf } = await activity();
    const ada = user("Ada L.", "ada");
    const first = await passOf(ada);
    ada.global_name = "Countess";
    const [again, elsewhere] = [await passOf(ada), await passOf(ada, "i-2")];
    expect([first.username, again.username, elsewhere.username]).toEqual(["Ada L.", "Ada L.", "Countess"]);
    expect([again.id, elsewhere.id, again.identity]).toEqual([first.id, first.id, first.identity]);
    expect(elsewhere.identity).not.toBe(first.identity);
    expect((await passOf(user("Ada L.", "ada"), "i-3")).id).not.toBe(first.id);
  });

  test("tells namesakes apart within an instance, and only there", async () => {
    const { passOf } = await activity();
    const names = [];
    const users = [
      user("Alex", "one"),
      user("\u0410lex", "alex_two"),
      user("alex"),
      user(null, "plain"),
      user("\u3164", "x"),
    ];
    for (const who of users) names.push((await passOf(who)).username);
    expect(names).toEqual(["Alex", "alex_two", expect.stringMatching(/^alex#\d{4}$/), "plain", "Player"]);
    const twins = await Promise.all(["bo1", "bo2", "bo3"].map((name) => passOf(user("Alex", name), "i-2")));
    expect(new Set(twins.map(({ username }) => username)).size).toBe(3);
    expect(twins.map(({ username }) => username)).toContain("Alex");
  });

  test("refuses whoever Discord does not have in the instance, and makes no account", async () => {
    const { discord, signIn, logs } = await frozen();
    discord.enter(user("Ada"));
    const eve = discord.enter(user("Eve"), "i-2");
    for (const instance of [INSTANCE, "i-gone"]) {
      expect(await signIn(discord.codeFor(eve), instance)).toMatchObject({
        status: 403,
        body: { error: "not-allowed" },
      });
    }
    expect(logs).toEqual([]);
  });

  test("refuses a used code, one without the scope, and an id that is a path", async () => {
    const { discord, signIn } = await activity();
    const ada = discord.enter(user("Ada"));
    const code = discord.codeFor(ada);
    const answers = [await signIn(code), await signIn(code), await signIn(discord.codeFor(ada, "guilds"))];
    for (const instance of ["../../users/@me", "..", "i-1?x", ""]) answers.push(await signIn("code", instance));
    expect(answers.map(({ status }) => status)).toEqual([200, 403, 403, 400, 400, 400, 400]);
    expect(discord.statuses()).toEqual([200, 200, 200, 400, 200]);
  });

  test("a pass gets join keys only while Discord has its holder in the instance", async () => {
    const { discord, clock, service, passOf } = await activity();
    const [ada, bo] = [user("Ada"), user("Bo")];
    const passes = [await passOf(ada), await passOf(bo)];
    discord.instances.get(INSTANCE)!.delete(bo);
    clock.aheadMs = 16_000;
    discord.calls.length = 0;
    const answers = await Promise.all(
      [...passes, ...passes].map(({ token }) => ask(service, "v1/join-key", token, KEYS)),
    );
    expect(answers.map(({ status }) => status)).toEqual([200, 403, 200, 403]);
    expect(discord.statuses()).toEqual([200]);
  });

  test("a pass that was changed, revoked or kept for a week is no token", async () => {
    const { clock, service, passOf } = await activity();
    const [ada, bo, cy] = [await passOf(user("Ada")), await passOf(user("Bo"), "i-2"), await passOf(user("Cy"))];
    const statusOf = async (token: string) => (await ask(service, "v1/account", token)).status;
    const moved = bo.token.split(".").with(2, ada.token.split(".")[2]).join(".");
    await ask(service, "v1/sign-out", cy.token, {});
    expect(await Promise.all([ada.token, moved, `${ada.token}.x`, cy.token].map(statusOf))).toEqual([
      200, 401, 401, 401,
    ]);
    clock.aheadMs = PASS_LIFE_MS;
    expect(await statusOf(ada.token)).toBe(401);
  });
});

describe("Discord's limits", () => {
  test("a limit that its headers announce is never run into", async () => {
    const { discord, passOf } = await activity();
    discord.limit = { calls: 2, periodMs: 250 };
    await passOf(user("First"));
    const passes = await Promise.all(times(6, (i) => passOf(user(`P${i}`))));
    expect(passes.map(({ username }) => username)).toEqual(times(6, (i) => `P${i}`));
    expect(new Set(discord.statuses())).toEqual(new Set([200]));
  });

  test("a short retry_after is waited for, and a long one is passed on without another call", async () => {
    const { discord, signIn, clock } = await frozen();
    const ada = discord.enter(user("Ada"));
    const waits = [0.3];
    discord.trouble = (route) => (route === "token" && waits.length > 0 ? tooFast(waits.shift()!) : undefined);
    expect((await signIn(discord.codeFor(ada))).status).toBe(200);
    const [refused, repeated] = discord.calls.filter(({ route }) => route === "token");
    expect(repeated!.at - refused!.at).toBeGreaterThanOrEqual(299);

    waits.push(64.57);
    clock.now += 1000;
    for (let i = 0; i < 3; i++) {
      expect(await signIn(discord.codeFor(ada))).toMatchObject({ status: 429, body: { error: "rate-limited" } });
    }
    expect(discord.statuses("token")).toEqual([429, 200, 429]);
  });

  test("made-up instances leave half of the bot's limit to running Activities", async () => {
    const { discord, signIn, passOf } = await activity();
    discord.limit = { calls: 8, periodMs: 60_000 };
    await passOf(user("Ada"));
    const guesses = await Promise.all(times(10, (i) => signIn("code", `i-${i}`)));
    expect(guesses.map(({ status }) => status).sort()).toEqual([...times(3, () => 403), ...times(7, () => 429)]);
    expect((await passOf(user("Bo"))).username).toBe("Bo");
    expect(discord.statuses()).not.toContain(429);
  });

  test("one user's limit holds nobody else up", async () => {
    const { discord, signIn } = await frozen();
    const [ada, bo] = [discord.enter(user("Ada")), discord.enter(user("Bo"))];
    discord.trouble = (route) => (route === "user" ? tooFast(600) : undefined);
    expect((await signIn(discord.codeFor(ada))).status).toBe(429);
    discord.trouble = undefined;
    expect((await signIn(discord.codeFor(bo))).status).toBe(200);
  });

  test.each([
    ["botToken", "bot token"],
    ["clientSecret", "client id or secret"],
  ])("a wrong %s is tried once, named, and quoted nowhere", async (name, words) => {
    const { discord, signIn, logs } = await frozen({ [name]: "a-wrong-secret" });
    const ada = discord.enter(user("Ada"));
    const answers = [];
    for (let i = 0; i < 5; i++) answers.push(await signIn(discord.codeFor(ada)));
    for (const answer of answers)
      expect(answer).toMatchObject({ status: 503, body: { message: expect.stringContaining(words) } });
    expect(discord.statuses().filter((status) => status === 401)).toHaveLength(1);
    expect(logs).toEqual([expect.stringContaining(words)]);
    expect(JSON.stringify([answers, logs])).not.toMatch(/a-wrong-secret|the-client-secret|the\.bot/);
  });

  test("invalid answers stop at a tenth of what Discord bans for, from however many addresses", async () => {
    const { discord, post, client } = await frozen();
    discord.trouble = () => tooFast(0);
    for (let address = 0; address < 8; address++) {
      client.host = `192.0.2.${address}`;
      await Promise.all(times(50, () => post("v1/sign-in/discord", { code: "made-up", redirectUri: PAGE })));
    }
    expect(discord.calls).toHaveLength(1000);
  });

  test("made-up instances from the proxy's address do not lock a running Activity out", async () => {
    const { discord, signIn, clock } = await frozen();
    await signIn(discord.codeFor(discord.enter(user("Ada"))));
    let guesses = 0;
    // The bot may make 40 calls a second, while the address gets 10 guesses back.
    for (; (await signIn("code", `i-${guesses}`)).status === 403; guesses++) clock.now += 25;
    expect(guesses).toBeLessThanOrEqual(400);
    clock.now += 25;
    expect((await signIn(discord.codeFor(discord.enter(user("Bo"))))).status).toBe(200);
  });

  test.each([
    [500, {}],
    [200, "no object"],
    [200, { access_token: "a\nb", scope: "identify" }],
  ])("an answer of %i with %j refuses that sign-in alone", async (status, body) => {
    const { discord, signIn } = await frozen();
    const ada = discord.enter(user("Ada"));
    discord.trouble = (route) => (route === "token" ? [status, body] : undefined);
    expect((await signIn(discord.codeFor(ada))).status).toBe(503);
    discord.trouble = undefined;
    expect((await signIn(discord.codeFor(ada))).status).toBe(200);
  });
});

test("a crowd behind one address gets its page and its accounts, and each player has limits of their own", async () => {
  const { discord, service, passOf } = await activity();
  discord.limit.calls = 1e6;
  const crowd = times(230, (i) => discord.enter(user(`P${i}`)));
  const passes = [];
  for (const who of crowd) passes.push(await passOf(who));
  expect(passes.filter(({ token }) => !token)).toEqual([]);
  // No bucket fills up while this runs.
  const clock = vi.spyOn(performance, "now").mockReturnValue(performance.now());
  onTestFinished(() => clock.mockRestore());
  const countUntilRefused = async (path: string, token?: string): Promise<number> => {
    let count = 0;
    while (count < 520 && (await ask(service, path, token)).status === 200) count++;
    return count;
  };
  expect([await countUntilRefused("v1"), await countUntilRefused("")]).toEqual([500, 520]);
  expect(await countUntilRefused("v1", passes[0].token)).toBe(500);
  expect((await ask(service, "v1/account", passes[1].token)).status).toBe(200);
  expect((await passOf(crowd[0]!)).username).toBe("P0");
});

test("a page signs in only with a redirect URI of the operator's, to the account that the user has in Activities", async () => {
  const { discord, post, signIn } = await frozen();
  const ada = discord.enter(user("Ada L.", "ada"));
  const from = (redirectUri: string) =>
    post("v1/sign-in/discord", { code: discord.codeFor(ada, "identify", redirectUri), redirectUri });
  expect([(await from(`${PAGE}/x`)).status, discord.calls]).toEqual([403, []]);
  const { body } = await from(PAGE);
  expect(body).toEqual({ id: expect.any(String), username: "ada", token: expect.any(String) });
  expect((await signIn(discord.codeFor(ada))).body.id).toBe(body.id);
});

test("the coordinator tells pages of Discord, and of no secret", async () => {
  const { discord, service } = await activity({ discordRedirectUri: [PAGE] });
  const authorizeUrl = `${discord.options.discordUrl}/oauth2/authorize`;
  expect((await ask(service, "v1")).body.discord).toEqual({ clientId: CLIENT_ID, authorizeUrl, redirectUris: [PAGE] });
});

test.each([
  [{ discordClientId: "hush" }, "discordClientId"],
  [{ discordClientSecret: undefined }, "discordClientSecret"],
  [{ discordBotToken: "Bot hush" }, "discordBotToken must"],
  [{ discordBotToken: undefined }, "needs discordBotToken"],
  [{ discordRedirectUri: ["http://game.example/"] }, "discordRedirectUri"],
  [{ discordRedirectUri: [`${PAGE}?next=hush`] }, "discordRedirectUri"],
  [{ discordUrl: "http://stand-in.example" }, "discordUrl"],
  [{ relay: false }, "relayed"],
])("the options %o are refused", async (change, words) => {
  const sound = { discordClientId: CLIENT_ID, discordClientSecret: "hush", discordBotToken: "hush" };
  const { code, message } = await startCoordinator({ port: 0, bind: "127.0.0.1", ...sound, ...change }).catch(
    (it) => it,
  );
  expect([code, message]).toEqual(["invalid-option", expect.stringContaining(words)]);
  expect(message).not.toContain("hush");
});
