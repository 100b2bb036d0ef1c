import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { ChannelEvents } from "../../src/base/web.ts";
import { CoordinatorClient } from "../../src/connect/coordinator-client.ts";
import { keysFromIdentity } from "../../src/link/keys.ts";
import { nodePlatform } from "../../src/platform/node/platform.ts";
import { fromCoordinator, MAX_SILENCE_MS } from "../../src/wire/coordinator.ts";

const CODE = "0000-0000-0000";
const keys = keysFromIdentity("ada");

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** A client in virtual time, whose every dial meets `answer`. */
function dialling(answer: (events: ChannelEvents) => void) {
  const dialledAt: number[] = [];
  function openChannel(_: string, events: ChannelEvents) {
    dialledAt.push(performance.now());
    setTimeout(answer, 0, events);
    return { send() {}, close() {} };
  }
  const platform = { ...nodePlatform, web: { ...nodePlatform.web!, openChannel } };
  const events = { connected() {}, signal() {}, registered() {} };
  return { dialledAt, client: new CoordinatorClient(platform, new URL("http://127.0.0.1:1/"), keys, events) };
}

const welcomeThenSilence = (events: ChannelEvents) =>
  events.message(
    fromCoordinator.encode({
      kind: "welcome",
      udpPort: 1,
      seenAs: "127.0.0.1",
      verificationKey: keys.publicKey,
      time: 0,
    }),
  );

test("retries start within half a second, spread out, and stay at most five apart", async () => {
  const { client, dialledAt } = dialling((events) => events.closed("refused"));
  const lookUp = client.lookUp(CODE).catch((error) => error);
  await vi.advanceTimersByTimeAsync(300_000);
  expect(await lookUp).toMatchObject({ code: "unreachable", message: expect.stringContaining("(refused)") });
  const gaps = dialledAt.slice(1).map((at, index) => at - dialledAt[index]!);
  expect(gaps[0]).toBeLessThanOrEqual(501);
  expect(Math.max(...gaps)).toBeLessThanOrEqual(5001);
  expect(Math.min(...gaps.slice(10))).toBeGreaterThanOrEqual(2500);
  expect(new Set(gaps.slice(10)).size).toBeGreaterThan(10);
  client.close();
  expect(vi.getTimerCount()).toBe(0);
});

test("a silent coordinator is dialled again, and sooner once it leaves a question unanswered", async () => {
  const { client, dialledAt } = dialling(welcomeThenSilence);
  await vi.advanceTimersByTimeAsync(MAX_SILENCE_MS - 1);
  expect(dialledAt).toHaveLength(1);
  await vi.advanceTimersByTimeAsync(700);
  expect(dialledAt).toHaveLength(2);
  const verdict = client.checkMaster(CODE, "f".repeat(32));
  await vi.advanceTimersByTimeAsync(3100);
  expect([await verdict, dialledAt.length]).toEqual([undefined, 3]);
});

test("a machine whose first new dial meets silence too dials again within 15 s of the last word", async () => {
  let dials = 0;
  const { client, dialledAt } = dialling((events) => (++dials === 2 ? undefined : welcomeThenSilence(events)));
  await vi.advanceTimersByTimeAsync(14_500);
  expect([dialledAt.length, client.isConnected]).toEqual([3, true]);
  client.close();
});

test("a machine that stood still reads what has arrived before it gives its coordinator up", async () => {
  const ping = fromCoordinator.encode({ kind: "ping", time: 0 });
  const { client, dialledAt } = dialling((events) => {
    welcomeThenSilence(events);
    setTimeout(events.message, MAX_SILENCE_MS + 1, ping);
  });
  await vi.advanceTimersByTimeAsync(MAX_SILENCE_MS + 1000);
  expect([dialledAt.length, client.isConnected]).toEqual([1, true]);
  client.close();
});

test("another protocol version is named", async () => {
  const { publicKey } = keys;
  const challenge = fromCoordinator.encode({ kind: "challenge", version: 3, publicKey, nonce: publicKey });
  const { client } = dialling((events) => events.message(challenge));
  await vi.advanceTimersByTimeAsync(1);
  expect(client.lastFailure).toMatch(/protocol 3 and this game 2/);
  const lookUp = client.lookUp(CODE);
  client.close();
  await expect(lookUp).rejects.toMatchObject({ code: "closed" });
});
