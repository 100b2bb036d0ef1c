// Drawing only reads the match. It may use anything: the clock, Math.random, caches of its own.
import type { Match } from "lockstride";
import type game from "./game.ts";
import { HEIGHT, type Point, WIDTH } from "./game.ts";

/** Draws the match on every frame, until it closes. */
export function draw(match: Match<typeof game>, pen: CanvasRenderingContext2D): void {
  // Ticks come 20 times a second and frames more often, so a ship is drawn between its last two places.
  let before = new Map<number, Point>();
  let latest = before;
  match.on("tick", () => {
    before = latest;
    latest = new Map([...match.state.ships].map(([seat, { x, y }]) => [seat, { x, y }]));
  });
  match.on("reset", () => {
    before = latest = new Map();
  });

  function frame(): void {
    pen.clearRect(0, 0, WIDTH, HEIGHT);
    if (match.status === "closed") return;
    requestAnimationFrame(frame);
    if (match.status === "lobby") return;
    pen.textAlign = "center";
    pen.textBaseline = "middle";
    pen.font = "56px system-ui, sans-serif";
    pen.fillStyle = "#ffd45e";
    for (const { x, y } of match.state.stars) pen.fillText("★", x, y);

    // Text keeps its size on the screen, however small the field is shown.
    const textSize = (16 * WIDTH) / pen.canvas.clientWidth;
    pen.font = `${textSize}px system-ui, sans-serif`;
    pen.fillStyle = "#8792ad";
    pen.fillText(`Click to fly. ${match.options.starsToWin} stars win.`, WIDTH / 2, HEIGHT - textSize);
    for (const { seat, name } of match.players) {
      const ship = match.state.ships.get(seat);
      if (!ship) continue;
      const from = before.get(seat) ?? ship;
      const x = from.x + (ship.x - from.x) * match.alpha;
      const y = from.y + (ship.y - from.y) * match.alpha;
      pen.fillStyle = `hsl(${(200 + seat * 137) % 360} 80% 65%)`;
      disc(pen, { x, y }, 22);
      const label = `${seat === match.seat ? "You" : name} · ${ship.score}`;
      pen.fillText(label, x, y < HEIGHT / 4 ? y + 22 + textSize : y - 22 - textSize);
      // An order takes a round trip to run. Until then it is pending, and can be shown at once.
      if (seat === match.seat) disc(pen, match.pending.findLast((it) => it.name === "fly")?.args ?? ship.goal, 6);
    }
  }
  frame();
}

function disc(pen: CanvasRenderingContext2D, { x, y }: Point, radius: number): void {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}
