import { invalidOption, LockstrideError } from "../base/errors.ts";
import { loadGlobals } from "../platform/globals.ts";
import {
  CONDITION_RANGES,
  checkKeys,
  checkNumber,
  checkNumbers,
  DURATION_MS,
  PERFECT_LINK,
} from "./network/conditions.ts";
import { Fabric, type NetworkInterface } from "./network/fabric.ts";
import { SimulatedMachine } from "./network/machine.ts";
import { roundTime, Scheduler } from "./network/scheduler.ts";
import type { Network, NetworkOptions } from "./network/types.ts";

export type { Conditions } from "./network/conditions.ts";
export type { Machine, MachineOptions, Network, NetworkOptions, TappedDatagram } from "./network/types.ts";

const DEFAULT_RUN_TIMEOUT_MS = 600_000;
const NETWORK_RANGES = { seed: [Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER], ...CONDITION_RANGES } as const;
const MACHINE_RANGES = { drift: [-0.5, 0.5], ...CONDITION_RANGES } as const;

/**
 * Makes a simulated network, on which the shipping code runs in virtual time and a seed reproduces any failure.
 *
 * @example
 * const network = createNetwork({ seed: 1, latency: 50, jitter: 10, loss: 0.05 });
 * const a = await network.run(host(game, { name: "a", platform: network.machine("a") }));
 * const b = await network.run(join(game, `a:${a.port}`, { name: "b", platform: network.machine("b") }));
 * await network.advance(60_000);
 */
export function createNetwork(options: NetworkOptions = {}): Network {
  const { seed = 1, ...conditions } = checkNumbers(options, NETWORK_RANGES);
  // In virtual time, a page cannot wait for it.
  loadGlobals();
  const scheduler = new Scheduler();
  const fabric = new Fabric(scheduler, seed, { ...PERFECT_LINK, ...conditions });
  const machines = new Map<string, SimulatedMachine>();

  function interfacesOf(group: readonly string[]): NetworkInterface[] {
    if (!Array.isArray(group)) {
      throw new LockstrideError("invalid-option", 'Give partition two arrays of machine names: ["a"], ["b", "c"].');
    }
    return group.map((name) => {
      const machine = machines.get(name);
      if (machine) return machine.nic;
      const known = [...machines.keys()].join(", ");
      throw invalidOption(`There is no machine "${name}". The network has: ${known}.`);
    });
  }

  return {
    get now() {
      return scheduler.now;
    },

    machine(name, machineOptions = {}) {
      const { drift, ...overrides } = checkNumbers(machineOptions, MACHINE_RANGES);
      const machine = machines.get(name) ?? new SimulatedMachine(name, fabric);
      machines.set(name, machine);
      if (drift !== undefined) machine.setDrift(drift);
      machine.set(overrides);
      return machine;
    },

    async run(promise, runOptions = {}) {
      const { timeoutMs = DEFAULT_RUN_TIMEOUT_MS } = checkNumbers(runOptions, { timeoutMs: DURATION_MS });
      if (typeof promise === "function") {
        throw invalidOption("run takes a promise, not a function. Call the function first.");
      }
      let settled = false;
      const outcome = Promise.resolve(promise);
      const settle = (): void => {
        settled = true;
      };
      outcome.then(settle, settle);
      await scheduler.drive(roundTime(scheduler.now + timeoutMs), () => settled);
      if (settled) return outcome;
      throw new LockstrideError(
        "timed-out",
        `The promise did not settle in ${timeoutMs} ms of virtual time. Check that it waits for this network alone ` +
          "(is `platform` one of its machines?) and that its machine has not crashed, or raise `timeoutMs`.",
      );
    },

    async advance(ms) {
      checkNumber("The time to advance", ms, DURATION_MS);
      await scheduler.drive(roundTime(scheduler.now + ms), () => false);
    },

    set(changes) {
      fabric.set(checkNumbers(changes, CONDITION_RANGES));
    },

    partition(groupA, groupB, partitionOptions = {}) {
      checkKeys(partitionOptions, ["oneWay"]);
      const { oneWay = false } = partitionOptions;
      if (typeof oneWay !== "boolean") throw invalidOption("oneWay must be true or false.");
      const others = interfacesOf(groupB);
      for (const a of interfacesOf(groupA)) {
        for (const b of others) {
          a.cutOffFrom.add(b);
          if (!oneWay) b.cutOffFrom.add(a);
        }
      }
    },

    heal() {
      for (const machine of machines.values()) machine.nic.cutOffFrom.clear();
    },

    tap(listener) {
      fabric.taps.add(listener);
      return () => void fabric.taps.delete(listener);
    },
  };
}
