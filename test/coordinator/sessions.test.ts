import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { WebSocket } from "ws";
import { PER_ADDRESS } from "../../src/coordinator/limits.ts";
import { fromCoordinator, fromMachine, MAX_SIGNAL_BYTES, PING_PERIOD_MS } from "../../src/wire/coordinator.ts";
import { decodeBindingResponse, encodeBindingRequest } from "../../src/wire/stun.ts";
import { connected, coordinator, LISTING, Machine, udpSocket, until } from "./rig.ts";

const claimsOf = ({ sent }: Machine) =>
  sent.map((bytes) => fromMachine.decode(bytes)).filter((each) => each?.kind === "claim");

async function temporaryFolder(): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "lockstride-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

describe("a machine's connection", () => {
  test("leads from a code to its host, and carries signals with the sender's name", async () => {
    const service = await coordinator();
    const [ada, bo] = [new Machine(service), new Machine(service)];
    expect(await bo.client.lookUp(ada.code)).toEqual({ state: "unknown" });
    expect(await ada.register()).toEqual({ accepted: true, reachability: "unknown" });
    expect(await bo.client.lookUp(ada.code)).toEqual({ state: "open", fingerprint: ada.fingerprint, game: "farm" });
    expect([bo.client.seenAs, bo.client.udpPort]).toEqual(["127.0.0.1", service.port]);

    const payload = new Uint8Array(MAX_SIGNAL_BYTES).fill(7);
    bo.client.signal(ada.fingerprint, new Uint8Array(MAX_SIGNAL_BYTES + 1));
    bo.client.signal(ada.fingerprint, payload);
    expect(await until(() => ada.signals[0])).toEqual({ from: bo.fingerprint, fromHost: "127.0.0.1", payload });
    for (let signal = 0; signal < 50 * 20; signal++) ada.client.signal(bo.fingerprint, new Uint8Array(200));
    await until(() => bo.signals.length === 50 * 20);

    ada.client.register(undefined);
    await until(async () => (await bo.client.lookUp(ada.code)).state === "unknown");
  });

  test.each([
    [
      "another's key",
      (key: Uint8Array) => fromMachine.encode({ kind: "hello", publicKey: key, proof: key, yields: false }),
      /prove/,
    ],
    [
      "a key of zeros",
      () =>
        fromMachine.encode({ kind: "hello", publicKey: new Uint8Array(32), proof: new Uint8Array(32), yields: false }),
      /prove/,
    ],
    ["a question first", () => fromMachine.encode({ kind: "askRelay", id: 1, suspects: [] }), /prove/],
    ["junk", () => Uint8Array.of(200), /cannot read/],
    ["text", () => "hello", /cannot read/],
  ])("is refused for %s, with the reason", async (_, greeting, reason) => {
    const service = await coordinator();
    const ada = await connected(service);
    const webSocket = new WebSocket(`ws://127.0.0.1:${service.port}/v1/connect`);
    const heard = [];
    webSocket.on("message", (bytes) => heard.push(fromCoordinator.decode(bytes)));
    await once(webSocket, "message");
    webSocket.send(greeting(ada.keys.publicKey));
    await once(webSocket, "close");
    // The heartbeat's turn for this connection can come at any moment.
    expect(heard.filter(({ kind }) => kind !== "alive" && kind !== "ping")).toMatchObject([
      { kind: "challenge" },
      { kind: "farewell", reason: expect.stringMatching(reason) },
    ]);
    expect([ada.client.isConnected, ada.connections]).toEqual([true, 1]);
  });

  test("gives way to a newer one with its key, for as long as that lasts", async () => {
    const service = await coordinator();
    const older = await connected(service, "same");
    const newer = await connected(service, "same");
    await until(() => older.sent.length >= 2 && older.client.lastFailure);
    await newer.client.lookUp(newer.code);
    expect([older.client.lastFailure, older.connections, newer.connections]).toEqual([
      expect.stringMatching(/newer/),
      1,
      1,
    ]);
    expect(newer.client.isConnected).toBe(true);
    newer.client.close();
    await until(() => older.client.isConnected);
  });

  test("is dropped 20 to 24 s after going silent, while one that answers stays", async () => {
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    const realNow = performance.now.bind(performance);
    let skippedMs = 0;
    vi.spyOn(performance, "now").mockImplementation(() => realNow() + skippedMs);
    onTestFinished(() => void vi.useRealTimers().restoreAllMocks());
    const service = await coordinator();
    const [ada, bo] = [new Machine(service), new Machine(service)];
    await ada.register();
    ada.isFrozen = true;
    while (skippedMs + PING_PERIOD_MS <= 24_000) {
      const { state } = await bo.client.lookUp(ada.code);
      if (skippedMs < 20_000) expect(state).toBe("open");
      skippedMs += PING_PERIOD_MS;
      vi.advanceTimersByTime(PING_PERIOD_MS);
    }
    expect([await bo.client.lookUp(ada.code), bo.connections]).toEqual([{ state: "between-hosts" }, 1]);
  });

  test("may try only so many wrong codes, and then not even a right one", async () => {
    const service = await coordinator();
    const machines = await Promise.all([1, 2, 3, 4].map(() => connected(service)));
    const tries = machines.flatMap(({ client }) => Array.from({ length: 50 }, () => client.lookUp("0000-0000-0000")));
    const outcomes = await Promise.all(
      tries.map((each) =>
        each.then(
          ({ state }) => state,
          ({ code }) => code,
        ),
      ),
    );
    expect(new Set(outcomes)).toEqual(new Set(["unknown", "rate-limited"]));
    expect(outcomes.filter((each) => each === "unknown").length).toBeGreaterThanOrEqual(PER_ADDRESS.wrongCodes[1]);
  });
});

describe("a registration", () => {
  test("sends changes only, and the last of a flurry", async () => {
    const ada = new Machine(await coordinator());
    const running = { ...LISTING, isRunning: true };
    await ada.register({ listing: running });
    for (let call = 0; call < 100; call++) ada.client.register(ada.claim({ listing: { ...running, elapsedMs: call } }));
    expect(claimsOf(ada)).toHaveLength(1);
    for (let call = 0; call < 100; call++)
      ada.client.register(ada.claim({ listing: { ...running, title: `${call}` } }));
    await until(() => claimsOf(ada).at(-1)?.listing.title === "99");
    expect(claimsOf(ada).length).toBeLessThan(20);
  });

  test("is probed at its own address, and told the result", async () => {
    const service = await coordinator();
    const [open, shut] = [new Machine(service), new Machine(service)];
    const [reached, deaf] = [await udpSocket(), await udpSocket()];
    const senders: string[] = [];
    reached.onDatagram = (datagram, from) => open.client.receiveDatagram(datagram, from) && senders.push(from);
    await Promise.all([open.register({ port: reached.port }), shut.register({ port: deaf.port })]);
    await until(() => open.results.at(-1)?.reachability === "direct");
    expect(senders).not.toContain(`127.0.0.1:${service.port}`);
    expect(await until(() => shut.results[1])).toEqual({ accepted: true, reachability: "behind-router" });
  });

  test("passes to a seat when the host freezes, and the host is told on waking", async () => {
    const service = await coordinator();
    const [ada, bo] = [new Machine(service), await connected(service)];
    const seats = [ada.fingerprint, bo.fingerprint];
    await ada.register({ seats });
    expect(await bo.client.checkMaster(ada.code, ada.fingerprint)).toBe("answers");
    ada.isFrozen = true;
    expect(await bo.client.checkMaster(ada.code, ada.fingerprint)).toBe("gone");
    expect(await bo.register({ secret: ada.successor, isOwner: false, seats })).toMatchObject({ accepted: true });
    ada.isFrozen = false;
    expect(await ada.register({ seats: [ada.fingerprint] })).toMatchObject({ accepted: false });
    expect(await ada.client.lookUp(ada.code)).toMatchObject({ fingerprint: bo.fingerprint });
  });

  test("has its seats told when its host's connection closes, but not when the coordinator ends that", async () => {
    const service = await coordinator();
    const [ada, cy, bo, eve] = [
      new Machine(service),
      new Machine(service),
      await connected(service),
      await connected(service),
    ];
    for (const host of [ada, cy]) await host.register({ seats: [host.fingerprint, bo.fingerprint] });
    ada.client.close();
    await until(() => bo.client.closedAt(ada.fingerprint));
    const connections = cy.connections;
    cy.client.connection.channel.send(Uint8Array.of(255));
    await until(() => cy.connections > connections);
    await Promise.all([bo, eve].map(({ client }) => client.lookUp(cy.code)));
    expect([bo.client.closedAt(cy.fingerprint), eve.client.closedAt(ada.fingerprint)]).toEqual([undefined, undefined]);
  });

  test("that was refused is tried again, and the successors' secret does not pass for the owner's", async () => {
    const service = await coordinator();
    const [ada, bo, eve] = [new Machine(service), new Machine(service), new Machine(service)];
    const seats = [ada.fingerprint, bo.fingerprint];
    await ada.register({ seats });
    await eve.register({ secret: ada.successor, isOwner: true, matchId: "mine" });
    expect(await bo.register({ secret: ada.successor, isOwner: false, seats })).toMatchObject({ accepted: false });
    expect(await eve.client.lookUp(ada.code)).toMatchObject({ fingerprint: ada.fingerprint });
    ada.client.close();
    await until(() => bo.results.at(-1)?.accepted);
  });

  test("comes back after the coordinator's restart, which the data folder bridges", async () => {
    const dataDir = await temporaryFolder();
    const first = await coordinator({ dataDir });
    const [ada, away, bo] = [new Machine(first), new Machine(first), await connected(first)];
    await Promise.all([ada.register(), away.register({ seats: [bo.fingerprint] })]);
    await first.close();
    away.client.close();
    expect(await bo.client.checkMaster(away.code, away.fingerprint)).toBeUndefined();
    await coordinator({ dataDir, port: first.port });
    expect(await bo.client.lookUp(away.code)).toEqual({ state: "between-hosts" });
    expect(await bo.client.checkMaster(away.code, away.fingerprint)).toBe("unknown");
    expect(await until(() => ada.results[1])).toMatchObject({ accepted: true });
    expect(await bo.client.lookUp(ada.code)).toMatchObject({ fingerprint: ada.fingerprint });
  });

  test.each([true, false])(
    "comes back from a former player who was quicker after a crash, as the owner's: %s",
    async (isOwner) => {
      const secret = "a secret that outlasts the coordinator's records";
      const first = await coordinator({ secret });
      const [ada, bo] = [new Machine(first), await connected(first)];
      const asSuccessor = { secret: ada.successor, isOwner: false };
      await ada.register({ seats: [bo.fingerprint] });
      if (!isOwner) {
        ada.client.close();
        expect(await bo.register(asSuccessor)).toMatchObject({ accepted: true });
      }
      const host = isOwner ? ada : bo;
      host.isFrozen = true;
      await first.close();
      const eve = await connected(await coordinator({ secret, port: first.port }));
      expect(await eve.register(asSuccessor)).toMatchObject({ accepted: true });
      host.isFrozen = false;
      await until(() => eve.results.length > 1);
      await until(() => eve.results.at(-1)!.reason?.includes("no seat"));
      expect(await eve.client.lookUp(ada.code)).toMatchObject({ fingerprint: host.fingerprint });
    },
  );

  test("does not depend on a damaged data folder", async () => {
    const dataDir = await temporaryFolder();
    const file = join(dataDir, "invite-codes.json");
    await writeFile(file, '{"version":1,"records":[null]}');
    const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    const service = await coordinator({ dataDir });
    const ada = new Machine(service);
    expect(await ada.register()).toMatchObject({ accepted: true });
    expect(warn).toHaveBeenCalledWith(expect.stringMatching(/damaged/));
    await service.close();
    expect(await readFile(file, "utf8")).toContain(ada.code);
    await expect(coordinator({ dataDir: file })).rejects.toMatchObject({ code: "storage" });
  });
});

test("STUN is answered on the coordinator's port", async () => {
  const [service, socket] = [await coordinator(), await udpSocket()];
  const answer = new Promise<Uint8Array>((resolve) => (socket.onDatagram = resolve));
  socket.send(encodeBindingRequest(new Uint8Array(12)), `127.0.0.1:${service.port}`);
  expect(decodeBindingResponse(await answer)?.address).toBe(`127.0.0.1:${socket.port}`);
});
