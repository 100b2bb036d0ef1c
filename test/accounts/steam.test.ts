import { readSteamLaunch, signIn, steamConnectString } from "lockstride";
import { describe, expect, test } from "vitest";
import { accountsService, outcome } from "./rig.ts";
import { steamStandIn } from "./steam-stand-in.ts";

const MINUTE = 60_000;

async function withSteam(changes = {}) {
  const steam = await steamStandIn();
  const rig = await accountsService({ steam: { ...steam.settings, ...changes } });
  const show = (steamTicket, username?) => signIn({ coordinator: rig.coordinator, steamTicket, username });
  return {
    steam,
    rig,
    show,
    enter: (player, username?, ticket = {}) => show(steam.ticketFor(player, ticket), username),
  };
}

describe("signing in through Steam", () => {
  test("needs a good, unspent ticket that was made for Lockstride", async () => {
    const { steam, show, enter } = await withSteam();
    const ticket = steam.ticketFor(1).toString("hex");
    expect(await outcome(show(ticket, "Ada"))).toBe("ok");
    expect(await outcome(show(ticket))).toBe("wrong-password");
    expect(await outcome(enter(1, "Ada", { identity: "a shop" }))).toBe("wrong-password");
    expect(await outcome(enter(1, "Ada", { publisherbanned: true }))).toBe("banned");
    expect(await outcome(enter(2, undefined, { owner: 1 }))).toBe("username-needed");
    const calls = steam.calls.length;
    for (const bad of ["", "abc", "00&key=x", "00".repeat(2561), 7])
      expect(await outcome(show(bad))).toBe("invalid-option");
    expect(steam.calls).toHaveLength(calls);
  });

  test("takes the tickets of each listed app, and tells the player and the log of another's", async () => {
    const { rig, enter } = await withSteam({ appIds: [480, 481] });
    expect(await outcome(enter(1, "Ada", { app: 481 }))).toBe("ok");
    expect(await enter(1)).toMatchObject({ username: "Ada" });
    for (const player of [1, 2]) {
      await expect(enter(player, "Bo", { app: 482 })).rejects.toMatchObject({
        code: "not-allowed",
        message: expect.stringContaining("another app than 480 or 481"),
      });
    }
    expect(rig.logs.filter((line) => line.includes("--steam-app-id"))).toHaveLength(1);
  });

  test("is refused where it is not set up", async () => {
    const { coordinator } = await accountsService();
    expect(await outcome(signIn({ coordinator, steamTicket: "00" }))).toBe("not-allowed");
  });

  test.each([
    ["rate limit", (response) => response.writeHead(429).end(), true],
    ["Web API key", (response) => response.writeHead(403).end(response.req.url), true],
    ["does not answer", (response) => response.destroy(), true],
    ["answered 500", (response) => response.writeHead(500).end(response.req.url), false],
    ["answered 302", (response) => response.writeHead(302, { location: "/elsewhere" }).end(), false],
    ["no JSON", (response) => response.end(response.req.url), false],
    ["other than a player", (response) => response.end("null"), false],
  ])("says %j, keeps the key secret, and recovers", async (reason, answer, rests) => {
    const { steam, rig, enter } = await withSteam();
    steam.trouble.answer = answer;
    const error = await enter(1, "Ada").catch((error) => error);
    expect(error).toMatchObject({ code: "unreachable", message: expect.stringContaining(reason) });
    expect([error.message, ...rig.logs].join()).not.toContain(steam.settings.apiKey);
    await outcome(enter(1, "Ada"));
    expect(steam.calls).toHaveLength(rests ? 1 : 2);
    expect(await outcome(rig.signUp("Bo"))).toBe("ok");
    steam.trouble.answer = undefined;
    rig.clock.now += MINUTE;
    expect(await outcome(enter(1, "Ada"))).toBe("ok");
  });
});

describe("Steam friends", () => {
  test("are asked for seldom, outlast an outage for an hour, and are none for a private list", async () => {
    const { steam, rig, enter } = await withSteam();
    const [ada, bo] = [await enter(1, "Ada"), await enter(2, "Bo")];
    const names = async (account) => (await account.friends()).map((friend) => friend.username);
    const asked = () => steam.calls.filter((call) => call === "GetFriendList").length;
    steam.friends.set(1, [2]);
    expect(await Promise.all([ada, ada, bo, bo].map(names))).toEqual([["Bo"], ["Bo"], [], []]);
    expect(asked()).toBe(2);

    steam.trouble.answer = (response) => response.writeHead(429).end();
    rig.clock.now += 10 * MINUTE;
    expect([await names(ada), await names(ada), await names(bo), asked()]).toEqual([["Bo"], ["Bo"], [], 3]);
    rig.clock.now += 50 * MINUTE;
    expect(await names(ada)).toEqual([]);

    steam.trouble.answer = undefined;
    rig.clock.now += MINUTE;
    expect(await names(ada)).toEqual(["Bo"]);
    steam.trouble.answer = (response) => response.end("{}");
    rig.clock.now += 10 * MINUTE;
    expect(await names(ada)).toEqual([]);
  });
});

describe("Steam's Join game", () => {
  const code = "7K2M-9XQ4-H8TB";

  test("the connect string comes back as the invite code, however Steam hands it over", () => {
    const connect = steamConnectString({ invite: code });
    expect(connect).toBe(`+lockstride_join ${code}`);
    expect(steamConnectString(`https://play.example.com/join/${code.toLowerCase()}`)).toBe(connect);
    for (const launch of [connect, ["game.exe", "-w", ...connect.split(" "), "-x"], [connect], `-w "${connect}"`]) {
      expect(readSteamLaunch(launch)).toBe(code);
    }
  });

  test("nothing but an invite code passes either way", () => {
    for (const launch of [[], [code], ["+lockstride_join"], "+lockstride_join 192.0.2.1:7340", "+connect_lobby 1"]) {
      expect(readSteamLaunch(launch)).toBeNull();
    }
    expect(readSteamLaunch(`+lockstride_join https://elsewhere.example/join/${code}`)).toBe(code);
    expect(() => steamConnectString({ invite: null })).toThrow(/coordinator/);
    expect(() => steamConnectString(`${code} --inspect`)).toThrow(/invite code/);
  });
});
