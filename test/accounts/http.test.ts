import fc from "fast-check";
import { signIn, signUp } from "lockstride";
import { describe, expect, test } from "vitest";
import { SignedIn } from "../../src/accounts/signed-in.ts";
import { LockstrideError } from "../../src/base/errors.ts";
import { fetchJoinKey } from "../../src/connect/account-requests.ts";
import { MAX_BODY_BYTES } from "../../src/coordinator/accounts/body.ts";
import { nodePlatform } from "../../src/platform/node/platform.ts";
import { accountsService, LISTED, outcome, PASSWORD } from "./rig.ts";

const OPEN = ["sign-up", "sign-in", "sign-in/steam", "sign-in/jwt", "sign-in/recovery"];
const READS = ["account", "account/tokens", "friends"];
const WRITES = [
  "join-key",
  "account/presence",
  "account/password",
  "account/recovery-code",
  "account/delete",
  "account/tokens/revoke",
].concat(["request", "accept", "remove"].map((verb) => `friends/${verb}`));

describe("the accounts API", () => {
  test("every other route than the ways in needs a token, which any page may send", async () => {
    const { coordinator, accounts } = await accountsService();
    for (const path of [...READS, ...WRITES, "sign-out"]) {
      const url = `${coordinator}v1/${path}`;
      const method = READS.includes(path) ? "GET" : "POST";
      const { status, headers } = await fetch(url, { method, headers: { authorization: "Bearer nothing" } });
      expect([status, headers.get("access-control-allow-origin")], path).toEqual([401, "*"]);
      const preflight = await fetch(url, { method: "OPTIONS" });
      expect(preflight.headers.get("access-control-allow-headers")).toBe("authorization, content-type");
    }
    const paths = [...OPEN, "sign-in/discord", "discord/activity", "names", ...READS, ...WRITES, "sign-out"].map(
      (path) => `/v1/${path}`,
    );
    expect(new Set(accounts.api.routes.map(({ path }) => path))).toEqual(new Set(paths));
  });

  test("a body has a limit, declared or not, and a refusal quotes none of it", async () => {
    const { coordinator } = await accountsService();
    const post = (body) => fetch(`${coordinator}v1/sign-up`, { method: "POST", body, duplex: "half" } as RequestInit);
    const good = JSON.stringify({ username: "Ada", password: PASSWORD });
    const tooLong = good.padEnd(MAX_BODY_BYTES + 1);
    for (const body of [tooLong, new Blob([tooLong]).stream()]) expect((await post(body)).status).toBe(413);
    for (const body of [good.slice(0, -1), "[]", "null", Buffer.from(good.replace("Ada", "Adé"), "latin1")]) {
      const response = await post(body);
      expect([response.status, await response.text()]).toEqual([400, expect.not.stringContaining("horse")]);
    }
    expect((await fetch(`${coordinator}v1/sign-up`)).status).toBe(405);
    expect((await post(good.padEnd(MAX_BODY_BYTES))).status).toBe(200);
  });

  test("no body makes the service fail", async () => {
    const rig = await accountsService();
    const { token } = await rig.signUp("Ada");
    const value = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.string({ unit: "binary" }), fc.constantFrom("Ada", "\0"));
    const names = ["username", "password", "newPassword", "ticket", "id", "shown", "server", "identity"];
    const bodies = fc.record(Object.fromEntries(names.map((name) => [name, value])));
    const answers = fc.asyncProperty(fc.constantFrom(...OPEN, ...WRITES), bodies, async (path, body) => {
      const { status } = await nodePlatform.web!.post(
        `${rig.coordinator}v1/${path}`,
        30_000,
        token,
        JSON.stringify(body),
      );
      expect(status).toBeLessThan(500);
    });
    await fc.assert(answers, { seed: 1, numRuns: 150 });
  });
});

describe("the client", () => {
  test("refuses unfit options, and never repeats a secret", async () => {
    const { coordinator } = await accountsService();
    const ada = { coordinator, username: "Ada" };
    const calls = [
      () => signUp(undefined),
      () => signUp({ ...ada, password: "hunter2" }),
      () => signUp({ ...ada, password: "hunter2".repeat(143) }),
      () => signUp({ ...ada, pasword: "hunter2 hunter2" }),
      () => signUp({ ...ada, coordinator: undefined, password: "hunter2 hunter2" }),
      () => signIn({ ...ada, password: ["hunter2"] }),
      () => signIn({ ...ada, password: "hunter2", token: "hunter2" }),
      () => signIn(ada),
    ];
    for (const call of calls) {
      await expect(call()).rejects.toMatchObject({
        code: "invalid-option",
        message: expect.not.stringMatching(/hunter/),
      });
    }
    expect(await outcome(signIn({ coordinator, token: "two\r\nlines" }))).toBe("signed-out");
    expect(await outcome(signUp({ ...ada, password: "\u0001".repeat(1000) }))).toBe("ok");
  });

  test("whatever a coordinator answers, a failure is a LockstrideError", async () => {
    const junk = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.constant({ toString: 1 }));
    const or = (good) => fc.oneof({ arbitrary: fc.constant(good), weight: 3 }, junk);
    const mangled = (good) => fc.record(Object.fromEntries(Object.entries(good).map(([key, it]) => [key, or(it)])));
    const friend = fc.record({ username: or("Bo"), status: or("friend"), playing: fc.oneof(mangled(LISTED), junk) });
    const rest = { username: "Ada", time: 1, key: "0".repeat(64), tokens: [{}], error: "full", message: "No." };
    const answers = fc.tuple(fc.constantFrom(200, 200, 401, 503), mangled(rest), fc.array(friend, { maxLength: 2 }));
    const isClear = fc.asyncProperty(answers, async ([status, fields, friends]) => {
      const answer = async () => ({ status, body: JSON.stringify({ ...fields, friends }) });
      const platform = { ...nodePlatform, web: { ...nodePlatform.web!, get: answer, post: answer } };
      const account = new SignedIn(platform, { coordinator: "http://127.0.0.1:1/", username: "Ada", token: "t" });
      for (const call of [
        () => account.friends(),
        () => account.tokens(),
        () => fetchJoinKey(platform, account, "", ""),
      ]) {
        await call().catch((error) => expect(error).toBeInstanceOf(LockstrideError));
      }
    });
    await fc.assert(isClear, { seed: 1, numRuns: 200 });
  });
});
