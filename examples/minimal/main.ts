import { join } from "lockstride";
import game from "./game.ts";

const match = await join(game, `${location.hostname}:7340`, { name: `Guest ${Date.now() % 10_000}` });
const canvas = document.querySelector("canvas")!;
const pen = canvas.getContext("2d")!;
canvas.onclick = (click) => match.send("move", { to: Math.min(99, Math.floor(click.offsetX / 8)) });
match.on("tick", () => {
  pen.clearRect(0, 0, canvas.width, canvas.height);
  for (const [seat, unit] of match.state.units) {
    pen.fillStyle = seat === match.seat ? "crimson" : "steelblue";
    pen.fillRect(unit.x * 8, (seat % 16) * 20, 8, 18);
  }
});
