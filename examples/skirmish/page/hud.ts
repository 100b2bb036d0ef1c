// Names come from other machines, so everything here is set as text, never as markup.
import { element } from "./element.ts";
import { colourOf, type Skirmish } from "./match.ts";

const REFRESH_MS = 250;

export function startHud(match: Skirmish): void {
  function refresh(): void {
    element("status").textContent = match.status;
    element("status").dataset.status = match.status;
    element("master").textContent = hostOf(match);
    element("route").textContent = match.route;
    element("tick").textContent = String(match.tick);
    element("checksum").textContent = match.checksum.toString(16).padStart(8, "0");
    element("players").replaceChildren(...match.players.map((player) => playerRow(match, player)));
  }
  refresh();
  setInterval(refresh, REFRESH_MS);
}

function hostOf({ master, seat, players }: Skirmish): string {
  if (master === null) return "a dedicated server";
  return master === seat ? "you" : (players.find((player) => player.seat === master)?.name ?? "–");
}

function playerRow(match: Skirmish, { seat, name, connected, ping }: Skirmish["players"][number]): HTMLElement {
  const army = match.state.armies.get(seat);
  const row = document.createElement("tr");
  row.classList.toggle("own", seat === match.seat);
  row.style.setProperty("--colour", colourOf(match, seat));
  const link = connected ? `${Math.round(ping)} ms` : "away";
  for (const text of [name, army?.size ?? 0, army?.kills ?? 0, link]) row.insertCell().textContent = String(text);
  return row;
}
