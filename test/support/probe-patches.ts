// The part of the probe that patches the core's classes, and so reaches every machine at once. It needs vitest.

import { vi } from "vitest";
import { LockstrideError } from "../../src/base/errors.ts";
import { ChatLog } from "../../src/lockstep/chat-log.ts";
import { ContentSupply } from "../../src/lockstep/content/supply.ts";
import { Inquiries } from "../../src/lockstep/desync/inquiries.ts";
import { Playback } from "../../src/lockstep/follower/playback.ts";
import { Machine } from "../../src/lockstep/machine.ts";
import { Attendance } from "../../src/lockstep/master/attendance.ts";
import { CommandQueue } from "../../src/lockstep/master/command-queue.ts";
import { Master } from "../../src/lockstep/master/master.ts";
import { Votes } from "../../src/lockstep/master/votes.ts";
import { Outbox } from "../../src/lockstep/outbox.ts";
import { Runner } from "../../src/lockstep/runner.ts";
import { Rivals } from "../../src/lockstep/succession/rivals.ts";
import { EventDispatcher } from "../../src/match/event-dispatcher.ts";
import type { Message } from "../../src/wire/messages.ts";
import { type Probe, probeMachine } from "./probe.ts";

/** Faults for the simulator's checkers to catch. `vi.restoreAllMocks` removes them. */
export const plant = {
  spoiledTurns(spoil: (commands: Uint8Array[]) => Uint8Array[]) {
    const { take } = CommandQueue.prototype;
    vi.spyOn(CommandQueue.prototype, "take").mockImplementation(function (this: CommandQueue, turn) {
      return spoil(take.call(this, turn));
    });
  },
  silentRewind() {
    vi.spyOn(EventDispatcher.prototype, "rejected").mockReturnValue();
  },
  staleCommandsRun() {
    vi.spyOn(Outbox.prototype, "giveUpStale").mockImplementation(function (this: Outbox) {
      this.recall();
      return [];
    });
  },
  chatNotResent() {
    vi.spyOn(ChatLog.prototype, "resend").mockReturnValue();
  },
  newerEpochWinsTies() {
    vi.spyOn(Rivals.prototype as never, "isBeatenBy").mockImplementation(function (this: Rivals, { stance }) {
      return stance.role === "master" && stance.epoch.number > Reflect.get(this, "machine").epoch.number;
    });
  },
  successorKeepsEpoch() {
    const { start } = Master.prototype;
    vi.spyOn(Master.prototype, "start").mockImplementation(function (this: Master) {
      start.call(this);
      const machine: Machine = Reflect.get(this, "machine");
      machine.epoch = { ...machine.epoch, number: 1, seat: 0 };
    });
  },
  silenceCountsDouble() {
    const { silenceOf } = Attendance.prototype;
    vi.spyOn(Attendance.prototype, "silenceOf").mockImplementation(function (this: Attendance, seat, now) {
      const silentMs = silenceOf.call(this, seat, now);
      return silentMs && 2 * silentMs;
    });
  },
  outboxNeverConfirmed() {
    vi.spyOn(Outbox.prototype, "confirm").mockReturnValue(undefined);
  },
  masterThrowsOnce() {
    vi.spyOn(Votes.prototype, "review").mockImplementationOnce(() => {
      throw new TypeError("planted");
    });
  },
  followerGivesUp() {
    vi.spyOn(Playback.prototype, "review").mockImplementationOnce(() => {
      throw new LockstrideError("too-slow", "planted");
    });
  },
  timelinesNeverMerge() {
    vi.spyOn(Rivals.prototype, "review").mockReturnValue(undefined);
  },
  desyncsIgnored() {
    vi.spyOn(Inquiries.prototype, "compare").mockReturnValue();
  },
};

/** Calls back just before any machine takes up a role, its first too. Each machine keeps one probe. */
export function beforeEachRole(listener: (machine: Probe) => void) {
  const { assume } = Machine.prototype;
  const probes = new Map<Machine, Probe>();
  const spy = vi.spyOn(Machine.prototype, "assume").mockImplementation(function (this: Machine, role) {
    if (!probes.has(this)) probes.set(this, probeMachine(this));
    listener(probes.get(this)!);
    assume.call(this, role);
  });
  return { stop: () => spy.mockRestore() };
}

/** `files` are those that a master serves from, once it has offered them to a joiner. */
export function watchContentOffer() {
  const spy = vi.spyOn(ContentSupply.prototype, "offer");
  const supply = () => spy.mock.contexts[0] as { content: { files: Record<string, Uint8Array> } } | undefined;
  return { files: () => supply()?.content.files, stop: () => spy.mockRestore() };
}

/** `turn` is that of the first snapshot that any machine installs. */
export function watchSnapshot() {
  const spy = vi.spyOn(Runner.prototype, "install");
  return { turn: () => spy.mock.calls[0]?.[0].turn, stop: () => spy.mockRestore() };
}

/** A master hears these in place of each request for content. `verdicts` has the rule that each broke, if any. */
export function replaceContentRequests(replace: (heard: Message<"contentWanted">) => Message[]) {
  const { message } = Master.prototype;
  const verdicts: unknown[] = [];
  const spy = vi.spyOn(Master.prototype, "message").mockImplementation(function (this: Master, link, heard) {
    if (heard.kind !== "contentWanted") return message.call(this, link, heard);
    for (const request of replace(heard)) verdicts.push(message.call(this, link, request));
  });
  return { verdicts, stop: () => spy.mockRestore() };
}
