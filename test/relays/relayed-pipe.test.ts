import { expect, onTestFinished, test, vi } from "vitest";
import type { PipeEvents } from "../../src/connect/relay-end.ts";
import { RelayedPipe } from "../../src/connect/relayed-pipe.ts";
import { TransportMux } from "../../src/connect/transport-mux.ts";
import { nodePlatform } from "../../src/platform/node/platform.ts";
import { readSignal } from "../../src/platform/rtc-signals.ts";

const STEP_MS = 50;

/** Both ends of a pipe, in virtual time. */
function pipe() {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const setTimer = (delayMs: number, callback: () => void) => {
    const timer = setTimeout(callback, delayMs);
    return () => clearTimeout(timer);
  };
  const platform = { ...nodePlatform, now: () => Date.now(), setTimer };
  const ends = [true, false].map((isCallee) => {
    const mux = new TransportMux();
    const received: number[] = [];
    mux.onDatagram = (datagram) => received.push(datagram[0]!);
    const end = new RelayedPipe(platform, mux, { fingerprint: "", host: "", isCallee }, () => {});
    return Object.assign(end, { received });
  });
  function addLeg(oneWayMs: number) {
    const leg = { isUp: true, carried: 0, events: [] as PipeEvents[] };
    for (const [side, end] of ends.entries()) {
      end.add((events) => {
        leg.events[side] = events;
        setTimer(oneWayMs, () => events.opened());
        return {
          send: (bytes) => setTimer(oneWayMs, () => leg.isUp && ++leg.carried && leg.events[1 - side]!.datagram(bytes)),
          close: () => (leg.isUp = false),
        };
      });
    }
    vi.advanceTimersByTime(oneWayMs);
    return leg;
  }
  return { caller: ends[0]!, callee: ends[1]!, addLeg };
}

test("a move loses and repeats nothing, and lets the old leg go", () => {
  const { caller, callee, addLeg } = pipe();
  const old = addLeg(200);
  const numbers = Array.from({ length: 60 }, (_, number) => number);
  for (const number of numbers) {
    if (number === 10) {
      old.events[0]!.troubled!();
      expect(caller.needsLeg(400)).toBe(true);
      addLeg(10);
    }
    for (const end of [caller, callee]) end.send(Uint8Array.of(number, 0));
    vi.advanceTimersByTime(STEP_MS);
  }
  for (const { received } of [caller, callee]) expect(received.toSorted((a, b) => a - b)).toEqual(numbers);
  expect([old.isUp, caller.needsLeg(20)]).toEqual([false, false]);
});

test("a quiet peer, a slow way or a stall here is no reason to move, and a dead leg is", () => {
  const { caller, callee, addLeg } = pipe();
  const leg = addLeg(300);
  function millisecondsUntilNeeded(): number {
    caller.send(Uint8Array.of(0, 0));
    for (let elapsedMs = 0; elapsedMs < 5000; elapsedMs += STEP_MS) {
      if (caller.needsLeg(600)) return elapsedMs;
      vi.advanceTimersByTime(STEP_MS);
    }
    return Number.POSITIVE_INFINITY;
  }
  expect(millisecondsUntilNeeded()).toBe(Number.POSITIVE_INFINITY);
  expect([caller.received, callee.received]).toEqual([[], [0]]);
  const { carried } = leg;
  vi.advanceTimersByTime(60_000);
  expect([caller.needsLeg(600), leg.carried]).toEqual([false, carried]);
  caller.send(Uint8Array.of(0, 0));
  vi.advanceTimersByTime(10_000);
  expect(caller.needsLeg(600)).toBe(false);
  vi.advanceTimersByTime(600);
  leg.isUp = false;
  expect(millisecondsUntilNeeded()).toBe(300 + 2 * 600 + STEP_MS);
});

test("a peer's address at a TURN server is taken only for a pipe through TURN", () => {
  const signal = "1 candidate 1 203.0.113.5 50000 relay";
  expect([readSignal(signal), readSignal(signal, true)?.kind]).toEqual([undefined, "candidate"]);
});
