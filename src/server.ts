export type { CoordinatorOptions } from "./coordinator/options.ts";
export { type Service, startCoordinator } from "./coordinator/start.ts";
export { type RelayOptions, type RunningRelay, startRelay } from "./coordinator/start-relay.ts";
export { viteCoordinator } from "./coordinator/vite-plugin.ts";
export type { FleetOptions } from "./fleet/options.ts";
export type { MatchResult, ResultPlayer } from "./fleet/result.ts";
export { type Fleet, startFleet } from "./fleet/start.ts";
export { type ServeOptions, type Server, serve } from "./server/serve.ts";
