// The scores and the winner, as HTML over the canvas.
import { colourOf } from "../draw/art.ts";
import type { State } from "../rules/state.ts";
import { byId, setText } from "./dom.ts";
import type { ArenaMatch } from "./view.ts";

/** From the confirmed state, so that no point and no win is ever taken back. */
export function showScores(match: ArenaMatch, signal: AbortSignal): void {
  let shown = "";
  const stop = match.on("tick", () => {
    const rows = rowsOf(match, match.state);
    const { round, winner } = match.state;
    const summary = JSON.stringify([rows, round, winner]);
    if (summary === shown) return;
    shown = summary;

    setText(byId("round"), `Round ${round} · first to ${match.options.pointsToWin}`);
    byId("scores").replaceChildren(...rows.map(elementOf));
    const best = rows.find(({ seat }) => seat === winner?.seat);
    setText(byId("winner"), !best ? "" : best.isOwn ? "You win!" : `${best.name} wins!`);
    byId("winner").style.color = best?.colour ?? "";
  });
  signal.addEventListener("abort", () => {
    stop();
    for (const id of ["round", "scores", "winner"]) byId(id).replaceChildren();
  });
}

function rowsOf(match: ArenaMatch, { ships }: State) {
  const rows = match.players.flatMap(({ seat, name }) => {
    const ship = ships.get(seat);
    if (!ship) return [];
    return { seat, name, points: ship.points, isAway: ship.isAway, colour: colourOf(ship), isOwn: seat === match.seat };
  });
  return rows.sort((a, b) => b.points - a.points);
}

function elementOf({ name, points, colour, isAway, isOwn }: ReturnType<typeof rowsOf>[number]): HTMLElement {
  const row = document.createElement("li");
  row.style.setProperty("--colour", colour);
  row.classList.toggle("own", isOwn);
  row.classList.toggle("away", isAway);
  setText(row.appendChild(document.createElement("bdi")), name);
  setText(row.appendChild(document.createElement("b")), isAway ? "away" : `${points}`);
  return row;
}
