import fc from "fast-check";
import { type RelayOptions, startCoordinator, startRelay } from "lockstride/server";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import {
  type Announcement,
  decodeAnnouncement,
  encodeAnnouncement,
  SIGNATURE_HEADER,
  signatureOf,
} from "../../src/coordinator/relays/announcement.ts";
import { FORGET_AFTER_MS, MAX_RELAYS, RelayDirectory } from "../../src/coordinator/relays/directory.ts";
import { connected, coordinator, until } from "../coordinator/rig.ts";
import { silentLog } from "../support/log.ts";
import { metric } from "./players.ts";

const SECRET = "a secret for the tests";
let lastAt = 0;

function announcement(changes: Partial<Announcement> = {}): Announcement {
  lastAt = Math.max(lastAt + 1, Date.now());
  const place = { url: undefined, host: undefined, port: 7351 };
  return { id: 1, pipes: 0, maxPipes: 100, isDraining: false, at: lastAt, ...place, ...changes };
}

async function post({ url }: { url: string }, body: string, secret = SECRET): Promise<string> {
  const headers = { [SIGNATURE_HEADER]: signatureOf(body, secret) };
  const response = await fetch(`${url}/v1/relays`, { method: "POST", headers, body });
  return `${response.status} ${await response.text()}`;
}

async function listed({ url }: { url: string }): Promise<unknown> {
  return (await (await fetch(`${url}/v1/relays`)).json()).relays;
}

describe("an announcement", () => {
  test("lists its relay at its URL, or where it came from", async () => {
    const service = await coordinator({ relay: false, relaySecret: SECRET });
    await post(service, encodeAnnouncement(announcement()));
    await post(service, encodeAnnouncement(announcement({ id: 2, url: "https://relay.example/" })));
    expect(await listed(service)).toEqual([
      { id: 1, url: "http://127.0.0.1:7351/", udpPort: 7351 },
      { id: 2, url: "https://relay.example/", udpPort: 443 },
    ]);
  });

  test("changes nothing when it is unsigned, stale, repeated, malformed or too long", async () => {
    const service = await coordinator({ relay: false, relaySecret: SECRET });
    const first = encodeAnnouncement(announcement());
    expect(await post(service, first)).toMatch(/^200/);
    const before = await listed(service);
    const other = (changes = {}) => encodeAnnouncement(announcement({ id: 2, ...changes }));
    expect(await post(service, other(), `not ${SECRET}`)).toMatch(/^403.*different relay secrets/);
    expect(await post(service, other({ at: Date.now() - 40_000 }))).toMatch(/^403.*clocks/);
    expect(await post(service, other({ at: Date.now() + 40_000 }))).toMatch(/^403.*clocks/);
    expect(await post(service, first)).toMatch(/^403.*heard already/);
    expect(await post(service, other({ url: "file:///" }))).toMatch(/^400/);
    expect(await post(service, " ".repeat(1025))).toMatch(/^413/);
    expect(await listed(service)).toEqual(before);
    expect(await post(await coordinator(), other())).toMatch(/^403.*takes no relays/);
  });

  test("is read whole or not at all", () => {
    const good = announcement({ host: "::1" });
    expect(decodeAnnouncement(encodeAnnouncement(good))).toEqual(good);
    const damaged = fc.property(
      fc.constantFrom(...Object.keys(good)),
      fc.jsonValue(),
      fc.nat(150),
      (key, value, cut) => {
        const text = encodeAnnouncement({ ...good, [key]: value });
        const read = decodeAnnouncement(text);
        expect(decodeAnnouncement(text.slice(0, Math.min(cut, text.length - 1)))).toBeUndefined();
        if (read) expect(typeof value).toBe(key === "url" ? "string" : typeof good[key as keyof Announcement]);
      },
    );
    fc.assert(damaged, { seed: 10, numRuns: 500 });
  });
});

describe("the directory", () => {
  function directoryOf(...relays: Partial<Announcement>[]): RelayDirectory {
    const directory = new RelayDirectory(undefined, silentLog);
    for (const relay of relays) directory.announce(announcement(relay));
    return directory;
  }

  test("fills the least loaded relay first, and none that is full or draining", () => {
    const directory = directoryOf(
      { id: 1, pipes: 5, maxPipes: 10 },
      { id: 2, pipes: 47 },
      { id: 3, isDraining: true },
      { id: 4, pipes: 100 },
    );
    expect(Array.from({ length: 6 }, () => directory.choose([]))).toEqual([2, 2, 2, 1, 2, 2]);
    expect(directoryOf({ isDraining: true }, { id: 2, pipes: 100 }).choose([])).toBeUndefined();
  });

  test("avoids suspects while it can", () => {
    const directory = directoryOf({ id: 1 }, { id: 2, pipes: 90 });
    expect([[1], [1, 2], [2, 1]].map((suspects) => directory.choose(suspects))).toEqual([2, 1, 2]);
  });

  test("forgets a silent relay, which a copy of its last words does not bring back", async () => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const last = announcement();
    const directory = directoryOf(last);
    vi.advanceTimersByTime(FORGET_AFTER_MS);
    expect(directory.choose([])).toBe(1);
    vi.advanceTimersByTime(1);
    await directory.refresh();
    expect([directory.announce(last), directory.choose([])]).toEqual(["replayed", undefined]);
    expect([directory.announce(announcement()), directory.choose([])]).toEqual(["noted", 1]);
  });

  test("has a limit, which its known relays do not feel", () => {
    const directory = directoryOf(...Array.from({ length: MAX_RELAYS }, (_, id) => ({ id })));
    expect([MAX_RELAYS, 0].map((id) => directory.announce(announcement({ id })))).toEqual(["full", "noted"]);
  });

  test("is shared through a board, and does without one that fails or hangs", async () => {
    const texts = new Map<number, string>();
    const board = {
      post: async (id: number, text: string) => void texts.set(id, text),
      read: async () => [...texts.values(), "junk"],
    };
    const [first, second] = [new RelayDirectory(board, silentLog), new RelayDirectory(board, silentLog)];
    first.announce(announcement({ id: 7 }));
    await second.refresh();
    expect(second.choose([])).toBe(7);
    const broken = { post: () => Promise.reject(new Error("away")), read: () => new Promise<never>(() => {}) };
    const third = new RelayDirectory(broken, silentLog);
    third.announce(announcement({ id: 8 }));
    await third.refresh();
    expect(third.choose([])).toBe(8);
  });
});

describe("a relay on its own", () => {
  async function relayFor(url: string, relaySecret = SECRET) {
    const relay = await startRelay({ coordinator: url, relaySecret, port: 0, bind: "127.0.0.1" });
    onTestFinished(() => relay.close());
    return relay;
  }

  test("is handed out from its start until it stops, and is ready only if the coordinator took it", async () => {
    const service = await coordinator({ relay: false, relaySecret: SECRET });
    const { client } = await connected(service);
    const warned = vi.spyOn(console, "warn").mockImplementation(() => {});
    onTestFinished(() => warned.mockRestore());
    const mistaken = await relayFor(service.url, `not ${SECRET}`);
    expect([(await fetch(`${mistaken.url}/readyz`)).status, await client.relayTickets()]).toEqual([503, undefined]);
    const relay = await relayFor(service.url);
    expect([(await fetch(`${relay.url}/readyz`)).status, (await client.relayTickets())?.length]).toEqual([200, 2]);
    await relay.drain();
    expect(await client.relayTickets()).toBeUndefined();
  });

  test.each<[Partial<RelayOptions>, RegExp]>([
    [{ coordinator: undefined as never }, /needs the URL of the coordinator/],
    [{ relaySecret: "short" }, /at least 16/],
    [{ relayUrl: "ftp://relay.example" }, /relayUrl must be/],
    [{ drainSeconds: -1 }, /drainSeconds must be/],
  ])("refuses %o", async (options, message) => {
    const valid = { coordinator: "http://127.0.0.1:1", relaySecret: SECRET, port: 0, bind: "127.0.0.1" };
    await expect(startRelay({ ...valid, ...options })).rejects.toThrow(message);
  });
});

describe("a coordinator", () => {
  test.each([
    [{ relay: "http://127.0.0.1:1" as never }, /announce themselves/],
    [{ turn: "turn:127.0.0.1" }, /needs a TURN secret/],
    [{ turnSecret: SECRET }, /without a TURN URL/],
    [{ turn: ["turn:127.0.0.1", "turn:name:hidden@127.0.0.1"], turnSecret: SECRET }, /^TURN URL number 2(?!.*hidden)/],
    [{ turn: "turn:127.0.0.1:70000", turnSecret: SECRET }, /TURN URL number 1/],
  ])("refuses %o", async (options, message) => {
    await expect(startCoordinator({ port: 0, bind: "127.0.0.1", ...options })).rejects.toThrow(message);
  });

  test("hands out TURN credentials only if it has a server, and only so many", async () => {
    expect(await (await connected(await coordinator())).client.turnServer()).toBeUndefined();
    const { client } = await connected(await coordinator({ turn: "turn:127.0.0.1", turnSecret: SECRET }));
    const answers = await Promise.all(Array.from({ length: 400 }, () => client.turnServer()));
    expect([answers.slice(0, 300).every(Boolean), answers.includes(undefined)]).toEqual([true, true]);
  });

  test("counts reports of connections, up to an address's share", async () => {
    const service = await coordinator();
    const { client } = await connected(service);
    for (let count = 0; count < 1000; count++) client.report({ rung: "punched", outcome: "connected" });
    await until(() => client.relayTickets());
    const counted = await metric(service.url, 'lockstride_connections_total{rung="punched",outcome="connected"}');
    expect([counted >= 500, counted < 1000]).toEqual([true, true]);
  });
});
