import { openReplay } from "lockstride";
import { explainError } from "lockstride/ui";
import game from "../game.ts";
import { byId, setText } from "./dom.ts";
import { show } from "./show.ts";
import { replaySource } from "./source.ts";

export async function watchReplay(bytes: Uint8Array): Promise<void> {
  const menu = document.querySelector("lockstride-menu")!;
  const player = document.querySelector("lockstride-replay")!;
  setText(byId("file-problem"), "");
  const replay = await openReplay(game, bytes).catch((error) => setText(byId("file-problem"), explainError(error)));
  if (!replay) return;
  Object.assign(window, { replay });

  const showing = new AbortController();
  Object.assign(player, { game, replay, playing: true });
  menu.hidden = true;
  show(replaySource(replay, player), showing.signal);
  byId("close-replay").onclick = () => {
    showing.abort();
    Object.assign(player, { replay: null, playing: false });
    menu.hidden = false;
  };
}
