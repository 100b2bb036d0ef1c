import { isDeepStrictEqual } from "node:util";
import { signUp } from "lockstride";
import { describe, expect, test, vi } from "vitest";
import type { Listing } from "../../src/connect/coordinator-client.ts";
import { verificationKeyOf } from "../../src/wire/verification.ts";
import { emptyFolder } from "../cli/processes.ts";
import { ask, connected, coordinator, LISTING, Machine, until } from "./rig.ts";

const SECRET = "a secret for the tests";
const GAMES = "v1/games?game=farm";

function account(service: { url: string }, username: string) {
  return signUp({ coordinator: service.url, username, password: "a long password" });
}

describe("a verification key (V1)", () => {
  test("is the secret's for the key that was proved, keeps the coordinator's time, and outlasts it", async () => {
    const service = await coordinator({ secret: SECRET }, { now: () => 5e12 });
    const ada = new Machine(service);
    expect(ada.client.verificationKey).toBeUndefined();
    await ada.client.whenConnected();
    await service.close();
    await until(() => !ada.client.isConnected);
    expect(ada.client.verificationKey!.key).toEqual(verificationKeyOf(Buffer.from(SECRET), ada.fingerprint));
    expect(ada.client.verificationKey!.now()).toBeGreaterThan(5e12);
    expect(ada.client.verificationKey!.now()).toBeLessThan(5e12 + 60_000);
  });

  test("takes the time from every ping", async () => {
    let now = 0;
    const ada = new Machine(await coordinator({}, { now: () => now }));
    await ada.register();
    now = 5e12;
    await ada.client.checkMaster(ada.code, ada.fingerprint);
    expect(ada.client.verificationKey!.now()).toBeGreaterThanOrEqual(5e12);
  });
});

test("a client that is closed stops waiting", async () => {
  const { client } = new Machine(await coordinator());
  const identified = client.identify("a token");
  client.close();
  await client.whenConnected();
  await expect(identified).rejects.toMatchObject({ code: "closed" });
});

describe("where login is required", () => {
  test("a guest gets an invite code, but neither publishes nor reads the list", async () => {
    const service = await coordinator({ login: undefined });
    expect((await ask(service, "v1")).body).toMatchObject({ login: "required", steam: false });
    const guest = new Machine(service);
    expect(await guest.register()).toMatchObject({
      accepted: false,
      needsAccount: true,
      reason: expect.stringMatching(/Sign in/),
    });
    expect(await guest.register({ listing: { ...LISTING, isPublic: false } })).toMatchObject({ accepted: true });
    expect(await guest.client.lookUp(guest.code)).toMatchObject({ state: "open" });
    await expect(guest.client.identify("made up")).rejects.toMatchObject({ code: "signed-out" });
    expect(await guest.register()).toMatchObject({ needsAccount: true });
    expect(await ask(service, GAMES)).toMatchObject({ status: 401, body: { error: "unverified" } });
    expect(await ask(service, GAMES, "made-up")).toMatchObject({ status: 401, body: { error: "signed-out" } });
    const preflight = await fetch(`${service.url}/${GAMES}`, { method: "OPTIONS" });
    expect(preflight.headers.get("access-control-allow-headers")).toContain("authorization");
  });

  test("a guest keeps the listing of a match that an account published, through a loss of records too", async () => {
    const options = { login: "required", secret: SECRET } as const;
    const dataDir = emptyFolder();
    const first = await coordinator({ ...options, dataDir });
    const { token } = await account(first, "Ada");
    const [ada, bo, eve] = [new Machine(first), new Machine(first), new Machine(first)];
    const successors = { secret: ada.successor, isOwner: false, seats: [ada.fingerprint, bo.fingerprint] };
    const name = ada.client.identify(token);
    expect([await ada.register({ seats: successors.seats }), await name]).toMatchObject([{ accepted: true }, "Ada"]);
    await eve.register();
    ada.client.close();
    expect(await bo.register(successors)).toMatchObject({ accepted: true });
    expect((await ask(first, GAMES, token)).body.games).toMatchObject([{ invite: ada.code }]);

    await first.close();
    await coordinator({ ...options, port: first.port });
    expect(await until(() => bo.results[1])).toMatchObject({ accepted: true });
    expect(await bo.register({ ...successors, matchId: "another" })).toMatchObject({ needsAccount: true });
  });
});

test("friends see a game only on the word of both the player and the host, and with the leave of both", async () => {
  const service = await coordinator();
  const [viewer, player] = await Promise.all([account(service, "Vi"), account(service, "Pat")]);
  const [host, pat] = [new Machine(service), await connected(service)];
  const post = (path: string, token: string, body: object) => ask(service, path, token, body);
  const marks = async (query = "&friends=1") =>
    (await ask(service, GAMES + query, viewer.token)).body.games.map(({ friends }: { friends: [] }) => friends);
  async function arrange(code: string | undefined, seats: string[], listing: Partial<Listing> = {}) {
    pat.client.setPlaying(code);
    host.client.register(host.claim({ seats, listing: { ...LISTING, ...listing } }));
    await until(
      () =>
        isDeepStrictEqual(host.lastClaim?.seats, seats) &&
        isDeepStrictEqual(host.lastClaim?.listing, { ...LISTING, ...listing }),
    );
    await Promise.all([pat.client.lookUp(host.code), host.client.lookUp(host.code)]);
  }
  const seated = [host.fingerprint, pat.fingerprint];
  await pat.client.identify(player.token);
  await arrange(host.code, seated);
  await post("v1/friends/request", viewer.token, { username: "Pat" });
  expect([await marks(), await marks("")]).toEqual([[], [[]]]);
  await post("v1/friends/accept", player.token, { username: "Vi" });
  expect([await marks(), await marks(""), await marks("&friends=1&search=war")]).toEqual([[["Pat"]], [["Pat"]], []]);
  const { friends } = (await ask(service, "v1/friends", viewer.token)).body;
  expect(friends).toMatchObject([{ playing: { invite: host.code, title: LISTING.title, scenario: 7 } }]);
  expect(await ask(service, `${GAMES}&friends=1`)).toMatchObject({ status: 401 });

  await arrange(undefined, seated);
  expect(await marks()).toEqual([]);
  await arrange(host.code, [host.fingerprint]);
  expect(await marks()).toEqual([]);
  await arrange(host.code, seated, { isPublic: false, title: "", players: [] });
  expect(await marks()).toEqual([]);
  const friend = { username: "Pat", status: "friend", steam: false, playing: null };
  expect((await ask(service, "v1/friends", viewer.token)).body.friends).toEqual([{ ...friend, inPrivateMatch: true }]);
  await post("v1/account/presence", player.token, { shown: false });
  expect((await ask(service, "v1/friends", viewer.token)).body.friends).toEqual([friend]);
  await post("v1/account/presence", player.token, { shown: true });
  await arrange(host.code, seated, { isPublic: false, isShownToFriends: true });
  expect([await marks(), await marks("")]).toEqual([[["Pat"]], []]);
  await post("v1/account/presence", player.token, { shown: false });
  expect(await marks()).toEqual([]);
  await post("v1/account/presence", player.token, { shown: true });

  const twin = await connected(service, pat.identity);
  expect(await marks()).toEqual([]);
  twin.client.close();
  await vi.waitFor(async () => expect(await marks()).toEqual([["Pat"]]), 20_000);
});
