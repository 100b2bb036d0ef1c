// The program behind every process of a rig.
import { Player } from "./player.ts";
import { UdpProxy } from "./proxy.ts";
import { expose } from "./remote.ts";

/** How long a process may outlive its parent's channel. One that has to be ended here fails. */
const ORPHAN_MS = 10_000;

const [role, loopback] = process.argv.slice(2);
expose(role === "proxy" ? new UdpProxy(loopback!) : new Player());
process.on("disconnect", () => setTimeout(() => process.exit(1), ORPHAN_MS).unref());
