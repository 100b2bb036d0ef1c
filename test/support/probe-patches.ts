// The part of the probe that patches the core's classes, and so reaches every machine at once. It needs vitest.

import { vi } from "vitest";
import { LockstrideError } from "../../src/base/errors.ts";
import { Inputs } from "../../src/game/inputs.ts";
import { Playout } from "../../src/lockstep/follower/playout.ts";
import { CommandQueue } from "../../src/lockstep/master/command-queue.ts";
import { ContentSupply } from "../../src/lockstep/master/content-supply.ts";
import { DesyncDetector } from "../../src/lockstep/master/desync/detector.ts";
import { Master } from "../../src/lockstep/master/master.ts";
import { SeatHolds } from "../../src/lockstep/master/seat-holds.ts";
import { Sequencer } from "../../src/lockstep/master/sequencer.ts";
import { Silences } from "../../src/lockstep/master/silences.ts";
import { SplitBrainDetector } from "../../src/lockstep/master/split-brain.ts";
import { Votes } from "../../src/lockstep/master/votes.ts";
import { Peer } from "../../src/lockstep/peer.ts";
import { Receiver } from "../../src/lockstep/receiver.ts";
import { GameEngine } from "../../src/lockstep/replica/game-engine.ts";
import { NO_ENGINE } from "../../src/lockstep/session/engine.ts";
import { ChatLog } from "../../src/lockstep/shared/chat-log.ts";
import { Membership } from "../../src/lockstep/shared/membership.ts";
import { Outbox } from "../../src/lockstep/shared/outbox.ts";
import { OwnCommands } from "../../src/lockstep/shared/own-commands.ts";
import { PeerLinks } from "../../src/lockstep/shared/peer-links.ts";
import { EventDispatcher } from "../../src/match/event-dispatcher.ts";
import { HeldInput } from "../../src/match/held-input.ts";
import { LiveMatch } from "../../src/match/live-match.ts";
import { Prediction } from "../../src/match/prediction.ts";
import { EventLedger, type RaisedEvent } from "../../src/prediction/event-ledger.ts";
import type { Forecast } from "../../src/prediction/forecast.ts";
import { StateCopier } from "../../src/state/copy.ts";
import type { Message } from "../../src/wire/messages.ts";
import { type Probe, peek, probeMachine, replicaOf } from "./probe.ts";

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
    vi.spyOn(SplitBrainDetector.prototype as never, "isBeatenBy").mockImplementation(function (
      this: SplitBrainDetector,
      { status },
    ) {
      return status.role === "master" && status.epoch.number > Reflect.get(this, "deps").epochs.current.number;
    });
  },
  successorKeepsEpoch() {
    const { start } = Master.prototype;
    vi.spyOn(Master.prototype, "start").mockImplementation(function (this: Master) {
      start.call(this);
      const { epochs } = this.parts;
      Object.assign(epochs, { current: { ...epochs.current, number: 1 } });
    });
  },
  silenceCountsDouble() {
    const { silenceOf } = SeatHolds.prototype;
    vi.spyOn(SeatHolds.prototype, "silenceOf").mockImplementation(function (this: SeatHolds, seat, now) {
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
    vi.spyOn(Playout.prototype, "review").mockImplementationOnce(() => {
      throw new LockstrideError("too-slow", "planted");
    });
  },
  timelinesNeverMerge() {
    vi.spyOn(SplitBrainDetector.prototype, "review").mockReturnValue(undefined);
  },
  orderingForgetsWhoPlayed() {
    vi.spyOn(NO_ENGINE, "join").mockReturnValue(false);
  },
  desyncsIgnored() {
    vi.spyOn(DesyncDetector.prototype, "compare").mockReturnValue();
  },
  inputNotGivenAgain() {
    vi.spyOn(HeldInput.prototype as never, "forgotten").mockReturnValue(undefined);
  },
  silenceKeepsKeys() {
    vi.spyOn(Inputs.prototype, "keepFor").mockReturnValue();
  },
  silenceUntold() {
    vi.spyOn(Silences.prototype, "beforeTurn").mockReturnValue();
  },
  rollbackRepeatsTicks() {
    const take = Reflect.get(Prediction.prototype, "take");
    vi.spyOn(Prediction.prototype as never, "take").mockImplementation(function (this: Prediction, forecast: Forecast) {
      if (forecast.hasRolledBack) Object.assign(this, { announcedTick: forecast.confirmedTick });
      take.call(this, forecast);
    });
  },
  leadWith(changes: { mostTicks: number }) {
    const lead = Reflect.get(Prediction.prototype, "lead");
    vi.spyOn(Prediction.prototype as never, "lead").mockImplementation(function (this: Prediction) {
      return { ...lead.call(this), ...changes };
    });
  },
  spoiledCopies(spoil: (copy: unknown) => void) {
    const { copy } = StateCopier.prototype;
    vi.spyOn(StateCopier.prototype, "copy").mockImplementation(function (this: StateCopier, state) {
      const made = copy.call(this, state);
      spoil(made);
      return made;
    });
  },
  /** `claim` returns the events to raise, and `expire` those to cancel. */
  spoiledEvents(method: "claim" | "expire", spoil: (events: RaisedEvent[]) => RaisedEvent[]) {
    const original = EventLedger.prototype[method];
    vi.spyOn(EventLedger.prototype, method).mockImplementation(function (this: EventLedger, ...args) {
      return spoil(original.apply(this, args));
    });
  },
  rerunEventsAreNews() {
    vi.spyOn(EventLedger.prototype, "doubt").mockReturnValue();
  },
};

/** Methods that a peer reaches by one way in. Each comes with the way to a certain peer's instance. */
const FAULT_SITES = {
  timer: [PeerLinks.prototype, "review", (peer: Peer) => peer.context.peers],
  datagram: [Receiver.prototype, "packet", (peer: Peer) => peek(peer, "receiver")],
  call: [OwnCommands.prototype, "add", (peer: Peer) => peer.context.commands],
  console: [Sequencer.prototype, "order", (peer: Peer) => peer.master?.parts.sequencer],
  /** After the turn's commands have changed the state, and before its step. */
  turn: [GameEngine.prototype, "finishTurn", (peer: Peer) => replicaOf(peer).world.engine],
  /** After the step, and before the checksum. */
  stepped: [GameEngine.prototype, "extendChecksum", (peer: Peer) => replicaOf(peer).world.engine],
} as const;

/** Has the library's own code throw once, on one machine, as soon as `isDue`. `vi.restoreAllMocks` removes it. */
export function plantError(match: object, site: keyof typeof FAULT_SITES, error: unknown, isDue = () => true): void {
  const { peer } = LiveMatch.partsOf(match);
  const [prototype, method, ownerIn] = FAULT_SITES[site];
  const original = Reflect.get(prototype, method);
  const spy = vi.spyOn(prototype as never, method).mockImplementation(function (this: object, ...args) {
    if (this !== ownerIn(peer) || !isDue()) return original.apply(this, args);
    spy.mockRestore();
    throw error;
  });
}

/** Calls back just before any machine takes up a role, its first too. Each machine keeps one probe. */
export function beforeEachRole(listener: (machine: Probe) => void) {
  const roleFor = Reflect.get(Peer.prototype, "roleFor");
  const probes = new Map<Peer, Probe>();
  const spy = vi.spyOn(Peer.prototype as never, "roleFor").mockImplementation(function (this: Peer, transition) {
    if (!probes.has(this)) probes.set(this, probeMachine(this));
    listener(probes.get(this)!);
    return roleFor.call(this, transition);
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
  const spy = vi.spyOn(Membership.prototype, "install");
  return { turn: () => spy.mock.calls[0]?.[0].log.base, stop: () => spy.mockRestore() };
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
