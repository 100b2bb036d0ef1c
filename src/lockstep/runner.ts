import { LockstrideError } from "../base/errors.ts";
import type { Refusal } from "../base/rules.ts";
import { CommandDelay } from "./command-delay.ts";
import type { Machine } from "./machine.ts";
import { reject, rejectStale } from "./own-commands.ts";
import { Refusals } from "./refusals.ts";
import { TurnLog } from "./turn-log.ts";
import { Checkpoint, type CheckpointObserver } from "./world/checkpoint.ts";
import type { Sender, World, WorldObserver } from "./world/world.ts";

/** The weight of a new sample in the running averages. */
const SMOOTHING = 1 / 8;
/** Looking for changes between ticks costs a second checksum, so only states this cheap to hash get it every time. */
const CHEAP_LOOK_MS = 0.5;
/** The estimate of that cost falls at once and rises this slowly, so that a cold start or a hiccup stops no looks. */
const LOOK_RISE = 1 / 128;
const TAMPER_CHECK_EVERY = 64;
/** The most work that undoing a command may have to redo. The replay's keyframes come sooner, but for a huge world's. */
const MOST_RERUN_MS = 1000;

/** Runs the log's turns on this machine's world, and tells the rest of the machine what they did. */
export class Runner implements WorldObserver, CheckpointObserver {
  world: World | undefined;
  log = new TurnLog();
  refusals = new Refusals();
  /** While catching up, what the game emits is old news. */
  isQuiet = false;
  /** Averages over recent ticks. */
  simulationMs = 0;
  listenersMs = 0;
  lastTickAt = 0;
  lastTickMs: number | undefined;

  /** The master's own orders that the last turn refused. */
  refusedOrders: { bytes: Uint8Array; reason: string }[] = [];
  /** The turn on which `step`, a hook or the checksum threw. The machine has closed, with its world before that turn. */
  failedTurn: Uint8Array | undefined;

  private latestCheckpoint: Checkpoint | undefined;
  private readonly delay = new CommandDelay();
  private lookMs = 0;
  private rerunMs = 0;
  private wasRestored = false;

  constructor(private readonly machine: Machine) {}

  private get checkpoint(): Checkpoint {
    const world = this.world!;
    if (this.latestCheckpoint?.world !== world) this.latestCheckpoint = new Checkpoint(world, this);
    return this.latestCheckpoint;
  }

  /** Turns that are here and have not run. */
  get backlog(): number {
    return this.world ? this.log.last - this.world.turn : 0;
  }

  /** All that a tick takes on this machine, the game's listeners included. */
  get tickMs(): number {
    return this.simulationMs + this.listenersMs;
  }

  get delayMs(): number {
    const { outbox, role } = this.machine;
    const now = this.machine.now();
    return this.delay.estimate(role.roundTripMs ?? 0, now - (outbox.unsealed[0]?.issuedAt ?? now));
  }

  /** Goes on from a snapshot. `log` must hold the snapshot's turn. */
  install(world: World, log: TurnLog): void {
    this.world = world;
    this.log = log;
    this.latestCheckpoint = undefined;
    log.markRun(world.turn, world.simulation?.tick ?? 0, world.checksum);
    this.machine.witness.forgetTraces();
    this.machine.events.replaced(true);
    this.changed();
    this.machine.flush();
  }

  /** The encoded world, which also becomes the checkpoint. Call it between turns. Throws `invalid-state`. */
  takeCheckpoint(): Uint8Array {
    this.rerunMs = 0;
    return this.checkpoint.take();
  }

  /** Calls the game's listeners last, and they may do anything: check `isClosed` afterwards. */
  runNext(): void {
    const { machine, log } = this;
    const world = this.world!;
    const turn = log.at(world.turn + 1);
    let stepped: boolean;
    this.wasRestored = false;
    if (this.refusedOrders.length > 0) this.refusedOrders = [];
    try {
      if (world.isStepping) this.lookForTampering(world);
      const startedAt = machine.now();
      stepped = this.checkpoint.apply(turn);
      this.rerunMs = this.wasRestored ? 0 : this.rerunMs + machine.now() - startedAt;
      if (stepped) this.noteTick(startedAt);
      log.markRun(world.turn, world.simulation?.tick ?? 0, world.checksum);
      if (world.inquiredTurn === world.turn) machine.witness.capture(world);
    } catch (error) {
      if (!(error instanceof LockstrideError)) throw error;
      // Outside a turn, only a state that cannot be saved throws.
      if (!this.wasRestored) this.checkpoint.rewind();
      this.failedTurn = turn;
      machine.close(error);
      return;
    }
    if (world.loadedTurn === world.turn) rejectStale(machine);
    machine.events.ran(turn, stepped ? world.simulation!.tick : undefined);
    const ranAt = machine.now();
    machine.flush();
    if (stepped) this.listenersMs += (machine.now() - ranAt - this.listenersMs) * SMOOTHING;
    if (this.rerunMs < MOST_RERUN_MS) return;
    this.rerunMs = 0;
    this.checkpoint.tryTake();
  }

  restored(): void {
    this.wasRestored = true;
    this.machine.events.replaced(false);
  }

  undone({ message, cause }: LockstrideError): void {
    const withStack = cause instanceof Error ? cause : undefined;
    this.machine.platform.warn(`A command was undone, and the match goes on. ${message}`, withStack);
  }

  sealed(sender: Sender): void {
    const command = this.isOwn(sender) ? this.machine.outbox.confirm(sender.sequence) : undefined;
    if (!command || command.rejected || this.isQuiet) return;
    const now = this.machine.now();
    this.delay.add(now - command.issuedAt, this.machine.role.roundTripMs ?? 0, now);
  }

  skipped(sender: Sender | undefined, bytes: Uint8Array, { rule, reason }: Refusal): void {
    this.machine.drop(rule);
    if (!sender) this.refusedOrders.push({ bytes, reason });
    if (sender?.fingerprint) this.refusals.add(sender.fingerprint, sender.session, sender.sequence);
    if (sender && this.isOwn(sender) && this.machine.outbox.markRejected(sender.sequence)) {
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

  /** Always on a machine that is alone, since no other's checksum could show the change. */
  private lookForTampering(world: World): void {
    const { machine } = this;
    const isAlone = machine.endpoint.links.size === 0;
    const isDue = this.lookMs < CHEAP_LOOK_MS || world.turn % TAMPER_CHECK_EVERY === 0;
    if (!isDue && !isAlone && !machine.witness.isAlert) return;
    const startedAt = machine.now();
    const wasChanged = world.wasTamperedWith();
    const tookMs = machine.now() - startedAt;
    this.lookMs = Math.min(tookMs, this.lookMs + tookMs * LOOK_RISE);
    if (wasChanged) machine.witness.noteTampering(world.simulation!.tick);
  }

  private noteTick(startedAt: number): void {
    this.lastTickAt = startedAt;
    // An undo says nothing of how fast this machine can go, and must not slow the match down.
    if (this.wasRestored) return;
    this.lastTickMs = this.machine.now() - startedAt;
    this.simulationMs += (this.lastTickMs - this.simulationMs) * SMOOTHING;
  }

  private isOwn({ fingerprint, session }: Sender): boolean {
    return session === this.machine.session && fingerprint === this.machine.fingerprint;
  }
}
