// Hosts with a coordinator of its own, which has accounts in SQLite and no relay. Ends by itself at a total of 7.
import { host } from "lockstride";
import { startCoordinator } from "lockstride/server";
import game from "./game.js";

const service = await startCoordinator({ port: 0, relay: false, login: "optional", logFormat: "json" });
const coordinator = `http://127.0.0.1:${service.port}/`;
const match = await host(game, { port: 0, coordinator });
console.log(`hosting ${match.port} ${match.invite} ${coordinator}`);
match.send("add", { amount: 1 });
await new Promise((resolve) => match.on("players", (all) => match.state.total === 7 && all.length === 1 && resolve()));
await match.leave();
await service.close();
