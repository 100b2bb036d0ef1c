// Joins an address over UDP. Ends by itself at a total of 7.
import { join } from "lockstride";
import game from "./game.js";

const match = await join(game, process.argv[2]);
match.on("desync", () => process.exit(1));
match.send("add", { amount: 2 });
await new Promise((resolve) => match.on("tick", () => match.state.total === 7 && resolve()));
await match.leave();
