// Gets the player into the Activity's match, and back in after they have left it.
/// <reference types="vite/client" />
import { DiscordSDK } from "@discord/embedded-app-sdk";
import { joinOrHost, type Match } from "lockstride";
import { joinActivity } from "lockstride/discord";
import { explainError } from "lockstride/ui";
import { showBoard } from "./board.ts";
import game from "./game.ts";

/** From vite.config.ts. */
declare const CLIENT_ID: string;

/** Most players leave by closing the Activity, so the others are not kept waiting for long. */
const SEAT_HOLD_MS = 15_000;

const sdk = new URLSearchParams(location.search).has("frame_id") ? new DiscordSDK(CLIENT_ID) : undefined;
const screens = document.querySelector("lockstride-match")!;
const again = document.querySelector<HTMLButtonElement>("#again")!;

function show(id: "start" | "game", news = "", canJoin = false): void {
  for (const page of document.querySelectorAll("main")) page.hidden = page.id !== id;
  document.querySelector("#news")!.textContent = news;
  again.hidden = !canJoin;
}

async function play(): Promise<void> {
  show("start", "Joining…");
  try {
    // Outside Discord, the tabs of `npm run dev` play each other.
    const match: Match<typeof game> = sdk
      ? await joinActivity(game, sdk, { seatHoldMs: SEAT_HOLD_MS })
      : await joinOrHost(game, { coordinator: "./", key: "dev" });
    screens.match = match;
    showBoard(match);
    show("game");
  } catch (error) {
    show("start", explainError(error), true);
  }
}

again.onclick = play;
screens.addEventListener("lockstride-leave", () => show("start", "You have left the match.", true));
// Saving a file reloads everyone at once, with code that the match was not begun with. So they leave it first.
import.meta.hot?.on("vite:beforeFullReload", () => screens.leave());

if (sdk || import.meta.env.DEV) void play();
else show("start", "Start this game from Discord.");
