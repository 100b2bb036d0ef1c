import { openReplay } from "lockstride";
import { explainError } from "lockstride/ui";
import game from "../game.ts";
import { byId, setText } from "./dom.ts";
import { show } from "./show.ts";
import { replaySource } from "./source.ts";

export async function watchReplay(bytes: Uint8Array): Promise<void> {
  const menu = document.querySelector("lockstride-menu")!;
  const player = document.querySelector("lockstride-replay")!;
  const problem = byId("file-problem");
  setText(problem, "");
  const replay = await openReplay(game, bytes).catch((error) => setText(problem, explainError(error)));
  if (!replay) {
    problem.scrollIntoView({ block: "nearest" });
    addEventListener("click", () => setText(problem, ""), { once: true });
    return;
  }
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
