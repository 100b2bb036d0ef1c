import type { LockstrideError } from "../base/errors.ts";
import type { Platform, Storage } from "../base/platform.ts";
import { cleanText } from "../base/text.ts";
import { TransportMux } from "../connect/transport-mux.ts";
import { readReport } from "../files/report/read.ts";
import { saveReport } from "../files/report/save.ts";
import { encodeSave } from "../files/save-file.ts";
import { keepUndoneSave } from "../files/undone-saves.ts";
import { callSafely, QueuedListeners } from "../game/listeners.ts";
import type { Rulebook } from "../game/rulebook.ts";
import type { AnyGame } from "../game/types.ts";
import { copyValues } from "../game/values.ts";
import type { MachineEvents } from "../lockstep/events.ts";
import { Machine, type Occupant } from "../lockstep/machine.ts";
import { savedGameOf } from "../lockstep/world/loading.ts";
import { Networking } from "../online/networking.ts";
import type { JoinProgress } from "../options/options.ts";
import { Recorder } from "../replay/recorder.ts";
import type { Message } from "../wire/messages.ts";
import type { MatchEvents, MatchStatus } from "./match.ts";
import { listingOf, playersOf, spectatorsOf, statusOf } from "./views.ts";

export const EVENT_NAMES = [
  "tick",
  "reset",
  "event",
  "rejected",
  "undone",
  "desync",
  "status",
  "players",
  "options",
  "chat",
  "notice",
  "spectators",
  "skip",
  "closed",
] as const;

/** Turns what a machine does into the match's events, and into files. */
export class EventDispatcher implements MachineEvents {
  readonly machine: Machine;
  readonly listeners: QueuedListeners<MatchEvents<AnyGame>>;
  readonly networking: Networking;
  readonly recorder: Recorder;
  /** Resolves once the machine is in the match, or has failed to get in. */
  readonly arrival: Promise<void>;
  /** Settles when everything is written that has been started so far. */
  writes: Promise<unknown> = Promise.resolve();
  onProgress: ((progress: JoinProgress) => void) | undefined;
  onReply: ((reply: Message<"reply">) => void) | undefined;
  private arrive!: () => void;
  private isChanged = false;
  private dispatched: {
    status?: MatchStatus;
    players?: string;
    spectators?: string;
    options?: Record<string, unknown>;
  } = {};

  constructor(
    private readonly platform: Platform,
    rules: Rulebook,
    occupant: Occupant,
    readonly storage: Storage | undefined,
  ) {
    this.listeners = new QueuedListeners(platform, EVENT_NAMES);
    const mux = new TransportMux();
    this.machine = new Machine(platform, mux, rules, occupant, this);
    this.networking = new Networking(this.machine, mux);
    this.recorder = new Recorder(this.machine, storage);
    this.arrival = new Promise((resolve) => {
      this.arrive = resolve;
    });
  }

  on<Name extends keyof MatchEvents<AnyGame>>(name: Name, listener: MatchEvents<AnyGame>[Name]): () => void {
    // Nobody has been watching, so what counts as a change starts now.
    if (name === "players" && !this.listeners.has(name)) this.dispatched.players = this.playersSummary();
    return this.listeners.on(name, listener);
  }

  ran(turn: Uint8Array, tick: number | undefined): void {
    this.recorder.ran(turn);
    if (tick !== undefined) this.listeners.add("tick", tick);
  }

  replaced(bySnapshot: boolean): void {
    this.recorder.replaced(bySnapshot);
    if (this.machine.world!.simulation) this.listeners.add("reset");
  }

  undone(): void {
    const { machine, storage } = this;
    const game = savedGameOf(machine.world!);
    if (!game) return;
    const save = encodeSave(machine.rules, game, machine.content.files);
    this.listeners.add("undone", { tick: game.simulation.tick, save });
    if (storage) this.write("The game that was undone", keepUndoneSave(storage, save.slice()));
  }

  doubted(): void {
    this.recorder.doubted();
  }

  emitted(event: unknown): void {
    this.listeners.add("event", event);
  }

  rejected(name: string, args: unknown, reason: string): void {
    this.listeners.add("rejected", { name, args, reason });
  }

  changed(): void {
    this.isChanged = true;
    this.networking.seatsChanged();
  }

  heard(message: Message<"said" | "skip" | "report" | "reply">): void {
    if (message.kind === "reply") this.onReply?.(message);
    else if (message.kind === "report") this.queueDesync(message);
    else if (message.kind === "skip") this.listeners.add("skip", cleanText(message.label));
    else if (message.notice) {
      this.listeners.add("notice", { kind: message.notice, name: cleanText(message.name), seat: message.seat ?? null });
    } else {
      const { seat = null, name, text, to = null } = message;
      this.listeners.add("chat", { seat, name: cleanText(name), text: cleanText(text), to });
    }
  }

  progress(stage: JoinProgress["stage"], fraction: number): void {
    const { onProgress } = this;
    if (onProgress && !this.machine.hasJoined)
      callSafely(this.platform, "onProgress", () => onProgress({ stage, fraction }));
  }

  joined(): void {
    this.arrive();
  }

  closed(cause: LockstrideError): void {
    this.writes = Promise.all([
      this.writes,
      this.recorder.close(),
      this.networking.stop(),
      this.machine.contentFetch?.settled,
    ]);
    this.arrive();
    this.queueChanges();
    this.listeners.add("closed", cause.message, cause);
  }

  flush(): void {
    this.queueChanges();
    this.listeners.deliver();
  }

  private queueChanges(): void {
    const { dispatched, listeners, machine } = this;
    if (!machine.hasJoined) return;
    const { options } = machine.world!.controls;
    if (this.isChanged && listeners.has("players")) {
      const summary = this.playersSummary();
      if (summary !== dispatched.players) listeners.add("players", playersOf(machine));
      dispatched.players = summary;
    }
    if (options !== dispatched.options && JSON.stringify(options) !== JSON.stringify(dispatched.options)) {
      listeners.add("options", copyValues(options));
    }
    dispatched.options = options;
    if (this.isChanged) {
      const spectators = spectatorsOf(machine);
      const summary = JSON.stringify(spectators);
      if (summary !== (dispatched.spectators ?? "[]")) listeners.add("spectators", spectators);
      dispatched.spectators = summary;
      const { remembered } = machine.occupant;
      if (remembered && this.networking.invite) remembered.visit(this.networking.invite);
    }
    this.isChanged = false;
    const status = statusOf(machine);
    if (status !== dispatched.status) listeners.add("status", status);
    dispatched.status = status;
  }

  private playersSummary(): string {
    const steady = playersOf(this.machine).map(({ ping, silentMs, holdMs, ...rest }) => rest);
    return JSON.stringify([this.machine.epoch.seat, steady, this.machine.charter && listingOf(this.machine)]);
  }

  private queueDesync(message: Message<"report">): void {
    const { machine, storage } = this;
    const report = readReport(message, machine);
    if (!report) {
      machine.drop("D3");
      return;
    }
    if (report.undecided) this.recorder.doubted();
    this.listeners.add("desync", report);
    if (storage) this.write("The desync report", saveReport(storage, report));
  }

  private write(what: string, writing: Promise<void>): void {
    const write = writing.catch((error) => this.platform.warn(`${what} could not be saved.`, error));
    this.writes = Promise.all([this.writes, write]);
  }
}
