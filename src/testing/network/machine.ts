import type { SocketOptions } from "../../base/address.ts";
import { invalidOption, messageOf } from "../../base/errors.ts";
import type { Lan } from "../../base/lan.ts";
import type { Platform, Socket, Storage } from "../../base/platform.ts";
import * as playing from "../../match/playing.ts";
import * as extras from "../../platform/extras.ts";
import { CONDITION_RANGES, type Conditions, checkKeys, checkNumber, checkNumbers, DURATION_MS } from "./conditions.ts";
import { Cpu } from "./cpu.ts";
import { type Fabric, NetworkInterface } from "./fabric.ts";
import { SimulatedLan } from "./lan.ts";
import { RandomStream } from "./random-stream.ts";
import { Sockets } from "./sockets.ts";
import { memoryStorage } from "./storage.ts";
import type { Machine } from "./types.ts";

const MAX_CLOCK_ORIGIN_MS = 10_000_000;

interface Process extends Platform {
  readonly cpu: Cpu;
}

export class SimulatedMachine implements Machine, Platform {
  readonly engine = "simulated";
  /** For `host` and `join` in a browser, which would otherwise fetch this in real time. */
  readonly playing = playing;
  readonly extras = extras;
  readonly warnings: string[] = [];
  readonly lan: Lan = { open: (options) => this.currentProcess().lan!.open(options) };
  readonly nic: NetworkInterface;
  private readonly random: RandomStream;
  private readonly sockets: Sockets;
  private readonly folders = new Map<string, Map<string, Uint8Array>>();
  private clockOriginMs: number;
  private clockRate = 1;
  private process: Process;
  /** A process that crashed inside one of its own callbacks, which still has to return. */
  private dying: Process | undefined;

  constructor(
    readonly name: string,
    private readonly fabric: Fabric,
  ) {
    this.nic = new NetworkInterface(name);
    this.claimHost(name);
    this.random = new RandomStream(fabric.seed, name);
    this.sockets = new Sockets(fabric, this.nic);
    this.clockOriginMs = Math.floor(this.random.float() * MAX_CLOCK_ORIGIN_MS);
    this.process = this.startProcess();
  }

  get traffic(): Machine["traffic"] {
    return { ...this.nic.traffic };
  }

  now(): number {
    return this.clockOriginMs + this.process.cpu.time * this.clockRate;
  }

  setTimer(delayMs: number, callback: () => void): () => void {
    return this.currentProcess().setTimer(delayMs, callback);
  }

  randomBytes(length: number): Uint8Array {
    return this.random.bytes(length);
  }

  openSocket(options: SocketOptions): Promise<Socket> {
    return this.currentProcess().openSocket(options);
  }

  openStorage(dataDir: string): Storage | undefined {
    return this.currentProcess().openStorage(dataDir);
  }

  warn(message: string, cause?: unknown): void {
    this.warnings.push(cause === undefined ? message : `${message} (${messageOf(cause)})`);
  }

  currentProcess(): Platform {
    return this.dying?.cpu.running ? this.dying : this.process;
  }

  set(conditions: Conditions): void {
    this.fabric.set(checkNumbers(conditions, CONDITION_RANGES), this.nic);
  }

  setDrift(drift: number): void {
    this.clockOriginMs += this.process.cpu.time * (this.clockRate - (1 + drift));
    this.clockRate = 1 + drift;
  }

  disconnect(): void {
    this.nic.connected = false;
  }

  reconnect(): void {
    this.nic.connected = true;
  }

  crash(): void {
    const { cpu } = this.process;
    cpu.alive = false;
    if (cpu.running) this.dying = this.process;
    // The clock keeps the time that the process had spent, since it may never go back.
    this.clockOriginMs += (cpu.time - this.fabric.scheduler.now) * this.clockRate;
    this.sockets.closeAll();
    this.process = this.startProcess();
  }

  freeze(ms: number): void {
    checkNumber("The time to freeze", ms, DURATION_MS);
    this.process.cpu.freeze(ms);
  }

  jumpClock(ms: number): void {
    checkNumber("The clock's jump", ms, DURATION_MS);
    this.clockOriginMs += ms;
  }

  spend(ms: number): void {
    checkNumber("The time to spend", ms, DURATION_MS);
    this.process.cpu.spend(ms);
  }

  rebind(options: { host?: string } = {}): void {
    checkKeys(options, ["host"]);
    if (options.host !== undefined) this.claimHost(options.host);
    this.sockets.rebind(options.host);
  }

  private claimHost(host: string): void {
    if (typeof host !== "string" || !/^[\w.-]+$/.test(host)) {
      throw invalidOption(
        `${JSON.stringify(host)} cannot name a machine. Use letters, digits, dots, hyphens and underscores.`,
      );
    }
    const owner = this.fabric.hosts.get(host) ?? this.nic;
    if (owner !== this.nic) {
      throw invalidOption(`The machine "${owner.name}" has the name "${host}". Pick another.`);
    }
    this.fabric.hosts.set(host, this.nic);
  }

  private startProcess(): Process {
    const cpu = new Cpu(this.fabric.scheduler);
    return {
      cpu,
      engine: this.engine,
      extras,
      now: () => this.now(),
      randomBytes: (length) => this.randomBytes(length),
      warn: (message, cause) => this.warn(message, cause),
      openSocket: ({ port, bind }) => cpu.perform(() => this.sockets.open(port, cpu, bind)),
      lan: new SimulatedLan(this.fabric, this.nic, this.sockets, cpu),
      openStorage: (dataDir) => {
        if (!this.folders.has(dataDir)) this.folders.set(dataDir, new Map());
        return memoryStorage(this.folders.get(dataDir)!, cpu);
      },
      setTimer: (delayMs, callback) => {
        const dueAt = cpu.time + (delayMs > 0 ? delayMs / this.clockRate : 0);
        // The timer can still be cancelled while it waits for a busy CPU.
        const fire = (): void => event.action && callback();
        const event = this.fabric.scheduler.at(dueAt, () => cpu.run(fire));
        return () => {
          event.action = undefined;
        };
      },
    };
  }
}
