import { browse, host, join, signUp } from "lockstride";
import { startCoordinator } from "lockstride/server";
import { afterEach, describe, expect, test, vi } from "vitest";
import { diary, notesOf } from "../match/harness.ts";

const bind = "127.0.0.1";
const cleanUps = [];
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));

const until = (condition) => vi.waitUntil(condition, { timeout: 20_000, interval: 20 });

async function start(port = 0) {
  const server = await startCoordinator({ port, bind, login: "optional" });
  cleanUps.push(() => server.close());
  const coordinator = `http://${bind}:${server.port}`;
  const keep = (match) => cleanUps.push(() => match.leave()) && match;
  return {
    server,
    coordinator,
    host: async (options) => keep(await host(diary, { name: "Ada", port: 0, bind, coordinator, ...options })),
    join: async (target, options) => keep(await join(diary, target, { bind, coordinator, ...options })),
  };
}

describe("an invite code", () => {
  test("leads a friend into the match, however it is typed or pasted", async () => {
    const { coordinator, ...net } = await start();
    const a = await net.host();
    expect(a.invite).toMatch(/^\w{4}-\w{4}-\w{4}$/);
    const sloppy = ` ${a.invite.toLowerCase().replaceAll("-", " ").replaceAll("0", "o").replaceAll("1", "l")}\n`;
    const b = await net.join(sloppy);
    const c = await net.join(`https://games.example/play?join=${a.invite}`);
    const d = await net.join(`${coordinator}/join/${a.invite}`, { coordinator: undefined });
    expect([b, c, d].map(({ seat, route, invite }) => [seat, route, invite])).toEqual(
      [1, 2, 3].map((seat) => [seat, "direct", a.invite]),
    );
    d.send("note", { n: 1 });
    await until(() => notesOf(b, 3).length === 1);
    await until(() => a.reachability === "direct");
  });

  test("still needs the password", async () => {
    const net = await start();
    const a = await net.host({ password: "sesame" });
    await expect(net.join(a.invite)).rejects.toMatchObject({ code: "wrong-password" });
  });

  test("that nobody holds, or without a coordinator, is refused with the cause", async () => {
    const net = await start();
    for (const code of ["AAAA-BBBB-CCCC", "aaaa-bbbb-ccc", "AAAA-BBBB"]) {
      await expect(net.join(code)).rejects.toMatchObject({ code: "unknown-invite" });
    }
    await expect(net.join("AAAA-BBBB-CCCC", { coordinator: undefined })).rejects.toMatchObject({
      code: "invalid-option",
      message: expect.stringContaining("coordinator"),
    });
    await expect(net.host({ coordinator: undefined, visibility: "public" })).rejects.toMatchObject({
      code: "invalid-option",
    });
  });

  test("is new for each match of a player, so that an old link leads into none", async () => {
    const net = await start();
    const first = await net.host({ identity: "one" });
    await first.leave();
    expect((await net.host({ identity: "one" })).invite).not.toBe(first.invite);
    await expect(net.join(first.invite)).rejects.toMatchObject({ code: "unknown-invite" });
  });

  test("of a dedicated server lasts, and is the one that the first release gave it", async () => {
    const net = await start();
    await (await net.host({ identity: "one", dedicated: true })).leave();
    await net.host({ identity: "one", dedicated: true });
    expect((await net.join("8GA2-KYPS-FDJF")).seat).toBe(0);
  });

  test.each([false, true])(
    "stays with a running match when its identity hosts again, dedicated: %s",
    async (dedicated) => {
      const net = await start();
      const first = await net.host({ identity: "one", dedicated });
      await expect(net.host({ identity: "one", dedicated })).rejects.toMatchObject({
        code: "not-allowed",
        message: expect.stringContaining("still running"),
      });
      await net.join(first.invite, { name: "Bo" });
      expect(first.players.at(-1).name).toBe("Bo");
    },
  );

  test("stays with a successor when the first host begins another match", async () => {
    const net = await start();
    const a = await net.host({ identity: "one" });
    const b = await net.join(a.invite);
    await a.leave();
    await net.host({ identity: "one" });
    expect([(await net.join(a.invite)).master, b.master]).toEqual([1, 1]);
  });

  test("lets a guest back in who hosted for signed-in players only", async () => {
    const { coordinator, ...net } = await start();
    const a = await net.host({ identity: "one", verifiedOnly: true });
    const account = await signUp({ coordinator, username: "Bodil", password: "correct horse" });
    const b = await net.join(a.invite, { account });
    a.impair({ loss: 1 });
    await a.leave();
    await until(() => b.master === 1);
    await expect(net.join(a.invite)).rejects.toMatchObject({ code: "unverified" });
    expect((await net.join(a.invite, { identity: "one" })).seat).toBe(0);
  });

  test("follows a takeover and then the coordinator's restart, which the match does not notice", async () => {
    const net = await start();
    const a = await net.host({ visibility: "public", title: "Sunday", identity: "one" });
    const [b, c] = [await net.join(a.invite, { name: "Bo" }), await net.join(a.invite, { name: "Cy" })];
    await a.leave();
    const back = await net.join(a.invite, { identity: "one", name: "Ada" });
    expect([back.seat, back.master]).toEqual([0, 1]);

    const statuses = [];
    c.on("status", (status) => statuses.push(status));
    await net.server.close();
    await start(net.server.port);
    const listed = () => browse(diary, { coordinator: net.coordinator });
    await until(async () => (await listed()).length === 1);
    const [entry] = await listed();
    expect(entry).toMatchObject({ title: "Sunday", invite: b.invite, players: ["Ada", "Bo", "Cy"], compatible: true });
    expect((await net.join(entry, { coordinator: undefined })).seat).toBe(3);
    expect(statuses).toEqual([]);
  });

  test("is not listed for an invite-only game", async () => {
    const net = await start();
    await net.host();
    await net.host({ visibility: "public" });
    expect(await browse(diary, { coordinator: net.coordinator })).toMatchObject([{ title: "Ada's game" }]);
  });
});

describe("open", () => {
  test("turns a running offline game into one that friends join, without a restart", async () => {
    const { coordinator, ...net } = await start();
    const a = await net.host({ visibility: "offline" });
    a.send("note", { n: 7 });
    await until(() => a.state.notes.length === 1);
    const { state } = a;
    expect([a.port, a.invite]).toEqual([null, null]);
    await a.open({ coordinator, bind, port: 0, password: "sesame" });
    const b = await net.join(a.invite, { password: "sesame" });
    expect(a.state).toBe(state);
    expect(notesOf(b, 0)).toEqual([7]);
    await expect(a.open()).rejects.toMatchObject({ code: "not-allowed" });
  });

  test("is ended by leave, without waiting for the coordinator", async () => {
    const { coordinator, server, ...net } = await start();
    const a = await net.host({ visibility: "offline" });
    await server.close();
    const opening = a.open({ coordinator, bind, port: 0 }).catch((error) => error);
    await until(() => a.port !== null);
    await a.leave();
    expect(await opening).toMatchObject({ code: "closed" });
  });

  test("leaves the game playing offline when it fails, and can be tried again", async () => {
    const { coordinator, server, ...net } = await start();
    const a = await net.host({ visibility: "offline" });
    await expect(a.open({ bind, port: server.port })).rejects.toMatchObject({ code: "port-in-use" });
    await server.close();
    await expect(a.open({ coordinator, bind, port: 0 })).rejects.toMatchObject({ code: "unreachable" });
    expect(a).toMatchObject({ status: "running", port: null, invite: null });
    await a.open({ bind, port: 0 });
    expect((await net.join(`${bind}:${a.port}`, { coordinator: undefined })).seat).toBe(1);
  });
});
