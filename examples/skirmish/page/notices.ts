// Reasons and reports come from other machines, so everything here is set as text, never as markup.
import type { DesyncReport, MatchStatus } from "lockstride";
import { element } from "./element.ts";
import type { Skirmish } from "./match.ts";

/** Tells the player whenever the match is not simply running. */
export function startNotices(match: Skirmish): void {
  showStatus(match.status);
  match.on("status", showStatus);
  match.on("desync", (report) => showDesync(match, report));
  const stopWatching = match.on("closed", (reason) => showFailure("You are out of the match", reason));
  element("leave").onclick = () => {
    stopWatching();
    void match.leave().then(goToStart);
  };
}

export function showFailure(title: string, reason: unknown): void {
  showNotice(title, reason instanceof Error ? reason.message : String(reason));
  element("relay").hidden = true;
  element("ways-out").hidden = false;
  element("to-start").onclick = goToStart;
  element("retry").onclick = () => location.reload();
}

/** The question blocks nothing, since a direct route may still open while it stands. */
export function askAboutRelay(): Promise<boolean> {
  element("relay").hidden = false;
  return new Promise<boolean>((answer) => {
    element("relay-yes").onclick = () => answer(true);
    element("relay-no").onclick = () => answer(false);
  }).finally(() => {
    element("relay").hidden = true;
  });
}

function goToStart(): void {
  location.assign(location.pathname);
}

function showStatus(status: MatchStatus): void {
  if (status === "reconnecting") showNotice("Reconnecting…", "The host is not answering. Your orders are kept.");
  else if (status !== "closed") element("notice").hidden = true;
}

export function showNotice(title: string, text: string): void {
  element("notice-title").textContent = title;
  element("notice-text").textContent = text;
  element("notice").hidden = false;
}

/** Play goes on after a repair, so this stays out of the way, beside the field. */
function showDesync(match: Skirmish, { tick, seats, differences, files }: DesyncReport): void {
  const nameOf = (seat: number) => match.players.find((player) => player.seat === seat)?.name ?? `Seat ${seat}`;
  const who = seats.map((seat) => (seat === match.seat ? "You" : nameOf(seat))).join(", ") || "A spectator";
  const where = differences[0] ? ` in ${differences[0].path}` : "";
  element("desync-title").textContent = `Desync at tick ${tick}`;
  element("desync-text").textContent = `${who} differed from the host${where}. To report it, save these files:`;
  for (const { href } of element("desync-files").querySelectorAll("a")) URL.revokeObjectURL(href);
  element("desync-files").replaceChildren(...files.map(downloadOf));
  element("desync").hidden = false;
}

function downloadOf({ name, bytes }: DesyncReport["files"][number]): HTMLElement {
  const href = URL.createObjectURL(new Blob([bytes.slice()], { type: "application/octet-stream" }));
  const item = document.createElement("li");
  item.append(Object.assign(document.createElement("a"), { href, download: name, textContent: name }));
  return item;
}
