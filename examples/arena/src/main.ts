// Joins the screens, the controls and the drawing to a match.
/// <reference types="vite/client" />
import "lockstride/ui";
import { browse, type GameEntry } from "lockstride";
import type { LockstrideMenu } from "lockstride/ui";
import { draw } from "./draw/scene.ts";
import game from "./game.ts";
import { control } from "./page/controls.ts";
import { byId } from "./page/dom.ts";
import { showLagPanel } from "./page/lag-panel.ts";
import { showScores } from "./page/scores.ts";
import { toggleSound } from "./page/sound.ts";
import { type ArenaMatch, View } from "./page/view.ts";
import { queues } from "./queues.ts";
import { MAX_PLAYERS } from "./rules/state.ts";

/** From vite.config.ts. */
declare const COORDINATOR: string;

const coordinator = new URL(COORDINATOR.replace("{host}", location.hostname), location.href);
const screens = document.querySelector("lockstride-match")!;
const menu = document.querySelector<LockstrideMenu<typeof game>>("lockstride-menu")!;
menu.hostOptions = { predict: true, lobby: true, visibility: "public", maxPlayers: MAX_PLAYERS };
menu.joinOptions = { predict: true };
menu.queueOptions = { queues };
menu.coordinator = coordinator;
menu.game = game;
menu.addEventListener("lockstride-match", ({ detail: match }) => play(match));
// Saving a file reloads every tab at once, with code that the match was not begun with. So they leave it first.
import.meta.hot?.on("vite:beforeFullReload", () => menu.reset());

byId("play-alone").onclick = async () => {
  const match = await menu.host({ visibility: "offline", lobby: false });
  for (const name of ["Comet", "Nova", "Quark"]) match?.addComputer({ name });
};
byId("sound").onclick = () => {
  byId("sound").ariaPressed = `${toggleSound()}`;
  byId("sound").blur();
};
// If the coordinator is away, the menu says so.
browse(game, { coordinator, search: "Open table" }).then(offerTable, () => {});

/** A dedicated server with this title gets a button of its own. */
function offerTable(entries: GameEntry[]): void {
  const table = entries.find(({ title, compatible }) => title === "Open table" && compatible);
  if (!table) return;
  byId("join-table").hidden = false;
  byId("join-table").onclick = () => menu.join(table);
}

function play(match: ArenaMatch): void {
  screens.match = match;
  const closing = new AbortController();
  match.on("closed", () => closing.abort());
  const { signal } = closing;

  const view = new View(match);
  const scene = draw(view, signal);
  control(match, signal);
  showScores(match, signal);
  showLagPanel(view, signal);
  // For the browser's console, and for tests.
  Object.assign(window, { match, scene });
}
