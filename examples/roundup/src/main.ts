// Joins the screens, the worker, the controls and the drawing to a match.
/// <reference types="vite/client" />
import "lockstride/ui";
import type { LockstrideMenu } from "lockstride/ui";
import { draw } from "./draw/scene.ts";
import game from "./game.ts";
import { control } from "./page/controls.ts";
import type { RoundupMatch } from "./page/match.ts";
import { showScores } from "./page/scores.ts";
import type { View } from "./view.ts";

/** From vite.config.ts. */
declare const COORDINATOR: string;

/** Lockstride calls this for each match, and ends the worker with the match. */
const worker = (): Worker => new Worker(new URL("./rules.worker.ts", import.meta.url), { type: "module" });

const canvas = document.querySelector("canvas")!;
const menu = document.querySelector<LockstrideMenu<typeof game, View>>("lockstride-menu")!;
menu.hostOptions = { worker, predict: true, visibility: "public", maxPlayers: 8 };
menu.joinOptions = { worker, predict: true };
menu.coordinator = COORDINATOR.replace("{host}", location.hostname);
menu.game = game;
menu.addEventListener("lockstride-match", ({ detail: match }) => play(match));
document.querySelector("#play-alone")!.addEventListener("click", () => menu.host({ visibility: "offline" }));
// Saving a file reloads every tab at once, with code that the match was not begun with. So they leave it first.
import.meta.hot?.on("vite:beforeFullReload", () => menu.reset());

function play(match: RoundupMatch): void {
  document.querySelector("lockstride-match")!.match = match;
  const closing = new AbortController();
  match.on("closed", () => closing.abort());
  draw(match, canvas, closing.signal);
  control(match, canvas, closing.signal);
  showScores(match);
}
