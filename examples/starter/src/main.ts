// Joins the screens, the mouse and the drawing to a match.
/// <reference types="vite/client" />
import "lockstride/ui";
import type { Match } from "lockstride";
import type { LockstrideMenu } from "lockstride/ui";
import { draw } from "./draw.ts";
import game, { HEIGHT, WIDTH } from "./game.ts";

/** From vite.config.ts. */
declare const COORDINATOR: string;

const canvas = document.querySelector("canvas")!;
const menu = document.querySelector<LockstrideMenu<typeof game>>("lockstride-menu")!;
menu.game = game;
menu.coordinator = COORDINATOR.replace("{host}", location.hostname);
menu.hostOptions = { visibility: "public" };
menu.addEventListener("lockstride-match", ({ detail: match }) => play(match));
// Saving a file reloads every tab at once, with code that the match was not begun with. So they leave it first.
import.meta.hot?.on("vite:beforeFullReload", () => menu.reset());

function play(match: Match<typeof game>): void {
  const isPlaying = () => match.status === "running" && match.seat !== null;
  document.querySelector("lockstride-match")!.match = match;
  draw(match, canvas.getContext("2d")!);

  canvas.onpointerdown = ({ offsetX, offsetY }) => {
    const onField = (offset: number, size: number) =>
      Math.max(0, Math.min(size, Math.round((offset * WIDTH) / canvas.clientWidth)));
    if (isPlaying()) match.send("fly", { x: onField(offsetX, WIDTH), y: onField(offsetY, HEIGHT) });
  };

  function showWinner(): void {
    // A name is another person's text, so it goes in as text.
    document.querySelector("#winner")!.textContent = match.result ? `${match.result.winner} wins!` : "";
  }
  match.on("status", showWinner);
  showWinner();
}
