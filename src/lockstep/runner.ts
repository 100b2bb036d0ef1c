import { LockstrideError } from "../base/errors.ts";
import type { Refusal } from "../base/rules.ts";
import type { Machine } from "./machine.ts";
import { reject, rejectStale } from "./own-commands.ts";
import { Refusals } from "./refusals.ts";
import { TurnLog } from "./turn-log.ts";
import type { Origin, World, WorldObserver } from "./world/world.ts";

/** The weight of a new sample in the running averages. */
const SMOOTHING = 1 / 8;
/** Looking for changes between ticks costs a second checksum, so only ticks this cheap get it every time. */
const CHEAP_TICK_MS = 0.5;
const TAMPER_CHECK_EVERY = 64;

/** Runs the log's turns on this machine's world, and tells the rest of the machine what they did. */
export class Runner implements WorldObserver {
  world: World | undefined;
  log = new TurnLog();
  refusals = new Refusals();
  /** While catching up, what the game emits is old news. */
  isQuiet = false;
  /** Averages over recent ticks, and over this machine's recent commands. */
  simulationMs = 0;
  listenersMs = 0;
  delayMs = 0;
  lastTickAt = 0;
  lastTickMs: number | undefined;

  /** The master's own orders that the last turn refused. */
  refusedOrders: { bytes: Uint8Array; reason: string }[] = [];

  constructor(private readonly machine: Machine) {}

  /** Turns that are here and have not run. */
  get backlog(): number {
    return this.world ? this.log.last - this.world.turn : 0;
  }

  /** All that a tick takes on this machine, the game's listeners included. */
  get tickMs(): number {
    return this.simulationMs + this.listenersMs;
  }

  /** Goes on from a snapshot. `log` must hold the snapshot's turn. */
  install(world: World, log: TurnLog): void {
    this.world = world;
    this.log = log;
    log.markRun(world.turn, world.simulation?.tick ?? 0, world.checksum);
    this.machine.witness.forgetTraces();
    this.machine.events.replaced(true);
    this.changed();
    this.machine.flush();
  }

  /** Calls the game's listeners last, and they may do anything: check `isClosed` afterwards. */
  runNext(): void {
    const { machine, log } = this;
    const world = this.world!;
    const turn = log.at(world.turn + 1);
    let stepped: boolean;
    if (this.refusedOrders.length > 0) this.refusedOrders = [];
    try {
      const looksForTampering = this.simulationMs < CHEAP_TICK_MS || world.turn % TAMPER_CHECK_EVERY === 0;
      if (world.isStepping && (looksForTampering || machine.witness.isAlert) && world.wasTamperedWith()) {
        machine.witness.noteTampering(world.simulation!.tick);
      }
      const startedAt = machine.now();
      stepped = world.apply(turn);
      if (stepped) this.noteTick(startedAt);
      log.markRun(world.turn, world.simulation?.tick ?? 0, world.checksum);
      if (world.inquiredTurn === world.turn) machine.witness.capture(world);
    } catch (error) {
      if (!(error instanceof LockstrideError)) throw error;
      machine.close(error);
      return;
    }
    if (world.loadedTurn === world.turn) rejectStale(machine);
    machine.events.ran(turn, stepped ? world.simulation!.tick : undefined);
    const ranAt = machine.now();
    machine.flush();
    if (stepped) this.listenersMs += (machine.now() - ranAt - this.listenersMs) * SMOOTHING;
  }

  sealed(origin: Origin): void {
    const command = this.isOwn(origin) ? this.machine.outbox.confirm(origin.sequence) : undefined;
    if (!command || this.isQuiet) return;
    const delayMs = this.machine.now() - command.issuedAt;
    this.delayMs += (delayMs - this.delayMs) * (this.delayMs === 0 ? 1 : SMOOTHING);
  }

  skipped(origin: Origin | undefined, bytes: Uint8Array, { rule, reason }: Refusal): void {
    this.machine.drop(rule);
    if (!origin) this.refusedOrders.push({ bytes, reason });
    const author = origin && this.world!.roster.heldAt(origin.seat);
    if (author) this.refusals.add(author.fingerprint, origin.session, origin.sequence);
    if (origin && this.isOwn(origin) && this.machine.outbox.markRejected(origin.sequence)) {
      reject(this.machine, bytes, reason);
    }
  }

  rejected(_seat: number, _name: string, _args: unknown, { rule }: Refusal): void {
    this.machine.drop(rule);
  }

  event(event: unknown): void {
    if (!this.isQuiet) this.machine.events.emitted(event);
  }

  trace(tick: number, values: readonly unknown[]): void {
    this.machine.witness.noteTrace(tick, values);
  }

  changed(): void {
    const { roster } = this.world!;
    this.machine.departures.prune();
    this.machine.presence.prune((seat) => seat < roster.nextSeat && !roster.heldAt(seat));
    this.machine.events.changed();
  }

  replaced(): void {
    this.machine.witness.forgetTraces();
    this.machine.events.replaced(false);
  }

  private noteTick(startedAt: number): void {
    this.lastTickAt = startedAt;
    this.lastTickMs = this.machine.now() - startedAt;
    this.simulationMs += (this.lastTickMs - this.simulationMs) * SMOOTHING;
  }

  private isOwn({ seat, session }: Origin): boolean {
    return session === this.machine.session && seat === this.world?.roster.of(this.machine.fingerprint)?.seat;
  }
}
