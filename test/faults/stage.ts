import { host, join, type LockstrideError, type Match } from "lockstride";
import { createNetwork, type Network } from "lockstride/testing";
import { hostOf } from "../../src/base/address.ts";
import type { Checker } from "./checkers/checker.ts";
import { LEDGERS, LEDGERS_WITH_INPUT, type Ledger } from "./game.ts";
import { type Device, type Joined, Participant } from "./participant.ts";
import type { Plan, Target } from "./plan.ts";

/** The machines of one run, and the record of what was done to them. */
export class Stage {
  readonly network: Network;
  readonly devices: Device[];
  readonly participants: Participant[] = [];
  checkers: readonly Checker[] = [];
  faultsFrom = Number.POSITIVE_INFINITY;
  healedAt = Number.POSITIVE_INFINITY;
  /** The device on which each desync was planted. The first has the blot 1. */
  readonly blotted: Device[] = [];
  readonly votes: { readonly voter: Device; readonly against: Device }[] = [];
  hasParted = false;
  private readonly game: Ledger;
  private readonly byHost = new Map<string, Device>();

  constructor(
    readonly plan: Plan,
    private readonly print?: (line: string) => void,
  ) {
    this.game = (plan.hasInput ? LEDGERS_WITH_INPUT : LEDGERS)[plan.tickRate];
    this.network = createNetwork({ seed: plan.seed, ...plan.conditions });
    this.devices = plan.parts.map((part) => {
      const platform = this.network.machine(part.name, { drift: part.drift });
      return { ...part, platform, address: undefined, frozenUntil: 0, wantsIn: false, latest: undefined, tickMs: 0 };
    });
    for (const device of this.devices) this.byHost.set(device.name, device);
    const seen = new Set<string>();
    this.network.tap(({ from }) => {
      if (seen.has(from)) return;
      seen.add(from);
      this.byHost.get(hostOf(from))!.address = from;
    });
  }

  get now(): number {
    return this.network.now;
  }

  /** Those that are in a match. */
  get present(): Joined[] {
    return this.participants.filter((it): it is Joined => it.isAlive && it.match !== undefined);
  }

  /** Those whose users can act. */
  get awake(): Joined[] {
    return this.present.filter(({ device }) => device.frozenUntil < this.now);
  }

  /** Of several, the one with the newest epoch. */
  get master(): Joined | undefined {
    const masters = this.present.filter(({ isMaster }) => isMaster);
    return masters.sort((a, b) => b.machine.epoch().number - a.machine.epoch().number)[0];
  }

  deviceOf(target: Target): Device | undefined {
    return target === "master" ? this.master?.device : this.byHost.get(target);
  }

  log(line: string): void {
    this.print?.(`${(this.now / 1000).toFixed(3).padStart(8)}  ${line}`);
  }

  host(): Promise<void> {
    const device = this.devices[0]!;
    const options = {
      ...this.plan.options,
      ...optionsOf(device),
      seed: this.plan.seed,
      controls: "everyone",
      options: { mapBytes: this.plan.mapBytes ?? 0 },
    } as const;
    const hosting = host(this.game, options).then((match) => {
      device.address = `${device.name}:${match.port}`;
      return match;
    });
    return this.enter(device, undefined, hosting);
  }

  /** Starts a process that joins the master, if one can be dialled. Resolves when it is in, or has failed. */
  async join(device: Device): Promise<void> {
    const { master } = this;
    device.wantsIn = true;
    if (!master?.device.address || device.latest?.isAlive || device.frozenUntil > this.now) return;
    // A process that has closed may still be saying goodbye.
    device.platform.crash();
    this.log(`${device.name} joins ${master.name} at ${master.device.address}`);
    const options = { ...optionsOf(device), spectate: device.spectate };
    await this.enter(device, master, join(this.game, master.device.address, options));
  }

  rebind(device: Device, changesHost: boolean): void {
    const newHost = `${device.name}-${this.byHost.size}`;
    if (changesHost) this.byHost.set(newHost, device);
    device.platform.rebind(changesHost ? { host: newHost } : {});
    device.address = undefined;
  }

  private async enter(device: Device, target: Joined | undefined, entering: Promise<Match<Ledger>>): Promise<void> {
    const participant = new Participant(this.participants.length, device, this.now, target);
    this.participants.push(participant);
    device.latest = participant;
    const end = (error: LockstrideError) => {
      participant.error = error;
      this.log(`${participant.name} closed, ${error.code}: ${error.message}`);
      for (const checker of this.checkers) checker.closed?.(participant);
    };
    const match = await entering.catch(end);
    if (!match) return;
    const joined = Object.assign(participant, { match });
    device.wantsIn = false;
    match.on("closed", (_reason, error) => end(error));
    match.on("tick", () => {
      if (device.tickMs > 0) device.platform.spend(device.tickMs);
      for (const checker of this.checkers) checker.ticked?.(joined);
    });
    for (const checker of this.checkers) checker.joined?.(joined);
    if (this.print) this.narrate(joined);
  }

  private narrate({ match, machine, name }: Joined): void {
    let told = "";
    const tell = () => {
      const { number, seat } = machine.epoch();
      const seats = match.players.map(({ seat, name, connected }) => `${seat}${name}${connected ? "" : "?"}`);
      const line = `${match.status}, ${machine.role()} in epoch ${number}.${seat}, seats ${seats}`;
      if (line !== told) this.log(`${name} ${line}, turn ${machine.turn()}`);
      told = line;
    };
    tell();
    match.on("status", tell);
    match.on("players", tell);
    match.on("reset", () => this.log(`${name} has a new state, of turn ${machine.turn()}`));
    match.on("desync", ({ tick }) => this.log(`${name} hears of a desync at tick ${tick}`));
    match.on("rejected", (command) => {
      this.log(`${name} rejected ${command.name} ${Object(command.args).n ?? ""}: ${command.reason}`);
    });
  }
}

function optionsOf({ name, platform, predict }: Device) {
  return { name, platform, predict, identity: `secret of ${name}` };
}
