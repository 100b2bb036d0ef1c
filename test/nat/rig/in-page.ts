// A player in a page, which takes its orders from the server that the page came from.
import { answer, Player } from "./player.ts";

const player = new Player();
const orders = new WebSocket(`ws://${location.host}`);
orders.onmessage = async ({ data }) => orders.send(JSON.stringify(await answer(player, JSON.parse(data))));
