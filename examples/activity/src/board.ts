// Shows the match, and sends the player's taps.
import type { Match } from "lockstride";
import type game from "./game.ts";
import { SIDE, scoreOf, TICK_RATE } from "./game.ts";

export function showBoard(match: Match<typeof game>): void {
  const tiles = Array.from({ length: SIDE * SIDE }, (_, tile) => {
    const button = document.createElement("button");
    button.ariaLabel = `Tile ${tile + 1}`;
    button.onclick = () => match.status === "running" && match.send("paint", { tile });
    return button;
  });
  document.querySelector("#board")!.replaceChildren(...tiles);

  match.on("tick", () => {
    const { state, players } = match;
    for (const [tile, owner] of state.tiles.entries()) tiles[tile]!.style.background = colourOf(owner);
    // A name is another person's text, so it goes in as text.
    const news = state.winners.length > 0 ? `${state.winners.join(" and ")} won.` : "Tap to paint.";
    document.querySelector("#round")!.textContent = `${news} ${Math.ceil(state.ticksLeft / TICK_RATE)} s left`;
    const scores = players.map(({ name, seat }) => {
      const line = document.createElement("li");
      line.textContent = `${name}: ${scoreOf(state, seat)}`;
      line.style.color = colourOf(seat);
      return line;
    });
    document.querySelector("#scores")!.replaceChildren(...scores);
  });
}

function colourOf(seat: number | null): string {
  return seat === null ? "" : `hsl(${(200 + seat * 137) % 360} 80% 65%)`;
}
