export type { CoordinatorOptions, RelayOptions } from "./coordinator/options.ts";
export { type Service, startCoordinator } from "./coordinator/start.ts";
export { startRelay } from "./coordinator/start-relay.ts";
export { type ServeOptions, type Server, serve } from "./server/serve.ts";
