import type { LockstrideError } from "lockstride";
import type { Device, Joined } from "./participant.ts";
import type { Fault } from "./plan.ts";
import type { Stage } from "./stage.ts";

interface Cut {
  readonly from: string[];
  readonly to: string[];
}

/** Carries out a plan's faults, and ends each when its time is over. */
export class Faults {
  /** In order of time, counted from the first fault. */
  private readonly agenda: { readonly atMs: number; readonly act: () => void }[] = [];
  private readonly cuts = new Set<Cut>();

  constructor(private readonly stage: Stage) {
    for (const fault of stage.plan.faults) this.at(fault.atMs, () => this.strike(fault));
  }

  get nextAtMs(): number {
    return this.agenda[0]?.atMs ?? Number.POSITIVE_INFINITY;
  }

  runDue(elapsedMs: number): void {
    while (this.nextAtMs <= elapsedMs) this.agenda.shift()!.act();
  }

  private at(wantedMs: number, act: () => void): void {
    const atMs = Math.min(wantedMs, this.stage.plan.faultsForMs);
    this.agenda.splice(this.agenda.findLastIndex((entry) => entry.atMs <= atMs) + 1, 0, { atMs, act });
  }

  private strike(fault: Fault): void {
    const { stage } = this;
    const { atMs, target, kind, ...details } = fault;
    const device = stage.deviceOf(target);
    if (!device) return;
    stage.log(`FAULT ${kind} ${device.name} ${JSON.stringify(details)}`);
    const user = stage.awake.find((participant) => participant.device === device);
    switch (fault.kind) {
      case "loss": {
        const link = fault.everywhere ? stage.network : device.platform;
        link.set(fault.conditions);
        this.at(atMs + fault.forMs, () => link.set(stage.plan.conditions));
        return;
      }
      case "partition":
        this.partition(device, fault);
        return;
      case "crash":
      case "leave":
        if (!device.latest?.isAlive || (fault.kind === "leave" && !user)) return;
        if (fault.kind === "crash") crash(device);
        else leave(user!);
        // A dedicated server that is gone stays so.
        if (fault.returnsAfterMs === undefined || (stage.plan.options.dedicated && device === stage.devices[0])) return;
        this.at(atMs + fault.returnsAfterMs, () => void stage.join(device));
        return;
      case "freeze": {
        const forMs = Math.min(fault.forMs, stage.plan.faultsForMs - atMs);
        device.platform.freeze(forMs);
        device.frozenUntil = Math.max(device.frozenUntil, stage.now + forMs);
        return;
      }
      case "rebind":
        stage.rebind(device, fault.changesHost);
        return;
      case "join":
        void stage.join(device);
        return;
      case "desync":
        if (user?.machine.hasGame()) user.match.state.blot = stage.blotted.push(device);
        return;
      case "vote":
        for (const voter of stage.awake) {
          const target = voter.match.players.find(({ name }) => name === device.name);
          if (!target || voter === device.latest || !voter.isPlayer) continue;
          const { seat, admin, connected } = target;
          if (connected && (admin || seat === voter.match.master)) continue;
          if (fault.abstainers.includes(voter.device.name)) continue;
          stage.votes.push({ voter: voter.device, against: device });
          voter.match.voteKick(seat);
        }
        return;
      case "pause":
        if (!user?.machine.hasGame() || device.spectate) return;
        user.match.pause();
        this.at(atMs + fault.forMs, () => stage.awake.includes(user) && user.match.resume());
        return;
      case "speed":
        if (!device.spectate) user?.match.setSpeed(fault.speed);
        return;
      case "narrow":
        device.platform.set({ bandwidth: fault.bandwidth });
        this.at(atMs + fault.forMs, () => device.platform.set({ bandwidth: Number.POSITIVE_INFINITY }));
        return;
      case "slow":
        Object.assign(device, { tickMs: (fault.tickShare * 1000) / stage.plan.tickRate, wasSlow: true });
        this.at(atMs + fault.forMs, () => Object.assign(device, { tickMs: 0 }));
        return;
      case "load":
        if (!user?.machine.hasGame()) return;
        void user.match.save(1);
        this.at(atMs + fault.forMs, () => {
          if (!stage.awake.includes(user) || !user.isMaster || user.machine.ownSeat()?.admin === false) return;
          stage.log(`${user.name} loads`);
          user.match.load(1).catch(ignoreRefusal);
        });
        return;
      case "rematch":
        if (user?.machine.hasGame() && (user.machine.ownSeat()?.admin ?? user.isMaster)) user.match.rematch();
        return;
      case "throw":
        if (!user?.machine.hasGame() || !user.isPlayer) return;
        for (let left = fault.count; left > 0; left--) user.match.send("blunder");
        return;
    }
  }

  private partition(device: Device, fault: Extract<Fault, { kind: "partition" }>): void {
    const { stage } = this;
    const inside = [device.name, ...fault.allies];
    const outside = stage.devices
      .map(({ name }) => name)
      .filter((name) => ![...inside, ...fault.bridges].includes(name));
    const cuts: Cut[] = [];
    if (fault.cuts !== "incoming") cuts.push({ from: inside, to: outside });
    if (fault.cuts !== "outgoing") cuts.push({ from: outside, to: inside });
    for (const cut of cuts) this.cuts.add(cut);
    this.applyCuts();
    this.at(fault.atMs + fault.forMs, () => {
      stage.log(`the partition of ${device.name} ends`);
      for (const cut of cuts) this.cuts.delete(cut);
      this.applyCuts();
    });
  }

  private applyCuts(): void {
    const { network } = this.stage;
    network.heal();
    for (const { from, to } of this.cuts) network.partition(from, to, { oneWay: true });
  }
}

function crash(device: Device): void {
  device.platform.crash();
  device.latest!.isCrashed = true;
  device.frozenUntil = 0;
  device.wantsIn = false;
}

function leave(participant: Joined): void {
  participant.hasLeft = true;
  void participant.match.leave();
}

/** A master in doubt may turn out to have been replaced, or leave before it knows. */
function ignoreRefusal(error: LockstrideError): void {
  if (error.code !== "not-allowed" && error.code !== "closed") throw error;
}
