// Builds what every match has around its peer, whether it is hosted or joined.

import { LockstrideError } from "../base/errors.ts";
import { extrasOf, type Platform, type Storage } from "../base/platform.ts";
import { TransportMux } from "../connect/transport-mux.ts";
import type { Rulebook } from "../game/rulebook.ts";
import type { AnyGame } from "../game/types.ts";
import type { PeerOptions } from "../lockstep/parts.ts";
import { Peer } from "../lockstep/peer.ts";
import type { GameContext } from "../lockstep/replica/game-engine.ts";
import { LocalReplica } from "../lockstep/replica/local-replica.ts";
import type { ShownReplica } from "../lockstep/replica/shown.ts";
import type { Joined } from "../lockstep/shared/membership.ts";
import { Networking } from "../online/networking.ts";
import type { JoinProgress, MachineOptions } from "../options/options.ts";
import type { Forecast, PredictionMode, PredictorHandle } from "../prediction/forecast.ts";
import { Recorder } from "../replay/recorder.ts";
import { CommandCodec } from "../wire/commands.ts";
import { EventDispatcher } from "./event-dispatcher.ts";
import type { Player } from "./player.ts";
import { Reports } from "./reports.ts";

/** A worker's has these too. */
export interface MatchReplica extends ShownReplica {
  attach?(peer: Readonly<Peer>): void;
  startPredictor?(mode: PredictionMode, report: (forecast: Forecast) => void): PredictorHandle;
}

/** The extras of a platform that can run rules in a worker. */
export interface WorkerExtras {
  /** Once the worker has answered, calls `open` with options whose platform has `makeReplica`. */
  withWorker<Options extends MachineOptions<AnyGame> & { signal?: AbortSignal | undefined }, Result>(
    platform: Platform,
    rules: Rulebook,
    options: Options,
    open: (options: Options) => Promise<Result>,
  ): Promise<Result>;
  makeReplica(context: Omit<GameContext, "content">): MatchReplica;
}

export interface MatchParts {
  readonly peer: Readonly<Peer>;
  /** What the game is shown: the turns that have run. */
  readonly replica: MatchReplica;
  readonly events: EventDispatcher;
  readonly networking: Networking;
  readonly player: Player;
  readonly predict: Options["predict"];
  readonly recorder: Recorder;
  readonly reports: Reports;
  readonly storage: Storage | undefined;
  /** Closes the match, unless it is closed, and resolves once everything has stopped and is written. */
  leave(cause?: LockstrideError): Promise<void>;
}

/** A match whose peer has a world. */
export type RunningMatch = MatchParts & Joined;

interface Options extends Omit<PeerOptions, "codec" | "events" | "replica" | "socket"> {
  readonly player: Player;
  readonly storage: Storage | undefined;
  readonly predict: boolean | "commands" | undefined;
  readonly onProgress?: ((progress: JoinProgress) => void) | undefined;
}

export function buildMatch({ storage, onProgress, predict, ...options }: Options): MatchParts {
  const { platform, rules, player } = options;
  const codec = new CommandCodec(rules);
  const { makeReplica } = extrasOf<WorkerExtras>(platform);
  const replica: MatchReplica = makeReplica?.({ rules, codec }) ?? new LocalReplica(platform, { rules, codec });
  const events = new EventDispatcher(platform, () => replica.world.session.hasGame, onProgress);
  const mux = new TransportMux();
  const peer = new Peer({ codec, events, replica, socket: mux, ...options });
  replica.attach?.(peer);
  const networking = new Networking(peer, mux);
  const recorder = new Recorder(peer.context, replica, storage);
  const reports = new Reports(peer.context, replica, events.listeners, storage, recorder);
  let closing: Promise<unknown> | undefined;

  const { signals } = events;
  signals.on("changed", () => networking.seatsChanged());
  signals.on("undone", () => reports.offerUndoneGame());
  signals.on("desync", (report) => reports.announceDesync(report));
  signals.on("closed", () => {
    player.remembered?.release();
    closing = Promise.all([recorder.close(), networking.stop(), options.contentSources?.cache?.settled]);
  });

  async function leave(cause = new LockstrideError("closed", "You left the match.")): Promise<void> {
    peer.close(cause);
    await Promise.all([peer.stopped, closing, reports.written]);
  }
  return { peer, replica, events, networking, player, predict, recorder, reports, storage, leave };
}
