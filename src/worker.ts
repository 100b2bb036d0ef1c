// The entry point `lockstride/worker`, for the script of a worker that runs a game's rules.

export { type RunRulesOptions, runRules } from "./worker/run-rules.ts";
