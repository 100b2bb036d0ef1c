export * from "./testing/check.ts";
export {
  type Conditions,
  createNetwork,
  type Machine,
  type MachineOptions,
  type Network,
  type NetworkOptions,
  type TappedDatagram,
} from "./testing/network.ts";
export { type SimulatedPlayer, type SimulateOptions, simulate, type World } from "./testing/simulate.ts";
