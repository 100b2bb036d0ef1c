// A player in Node, which takes its orders from its parent. It never calls exit, so a leak shows as a hang.
import { answer, Player, type Request } from "./player.ts";

const player = new Player();
process.on("message", async (request: Request) => process.send!(await answer(player, request)));
process.send!("ready");
