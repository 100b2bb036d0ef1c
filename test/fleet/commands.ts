// `lockstride coordinator` and `lockstride fleet` alone, to be bundled.
import { Command } from "commander";
import { addCoordinator } from "../../src/cli/coordinator.ts";
import { addFleet } from "../../src/cli/fleet.ts";

const program = new Command();
addCoordinator(program);
addFleet(program);
// Unlike the real program, it does not force its end, so whatever a fleet leaves open makes a test hang.
await program.parseAsync();
