// Hosts with the rules in a thread, which runs the compiled rules.ts.
import { Worker } from "node:worker_threads";
import { host } from "lockstride";
import game from "./game.js";

const worker = () => new Worker(new URL("./rules.js", import.meta.url));
const match = await host(game, { worker, port: 0, bind: "127.0.0.1" });
match.send("add", { amount: 7 });
await new Promise((resolve) => match.on("tick", () => match.view[0] > 0 && resolve()));
console.log(`view ${match.view}`);
await match.leave();
