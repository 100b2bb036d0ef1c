// A match, from its lobby until the player leaves.
import { explainError } from "lockstride/ui";
import { byId, setText } from "./dom.ts";
import { download } from "./files.ts";
import { say } from "./hud/messages.ts";
import { show } from "./show.ts";
import { matchSource, type Skirmish } from "./source.ts";
import { titleOf } from "./words.ts";

export function play(match: Skirmish): void {
  const screens = document.querySelector("lockstride-match")!;
  screens.match = match;
  // For the browser's console, and for tests.
  Object.assign(window, { match });

  let showing: AbortController | undefined;
  let { seat } = match;
  function hide(): void {
    showing?.abort();
    showing = undefined;
  }
  // There is nothing to show in the lobby, to which a rematch or a load returns, nor while the game is being handed out.
  function follow(): void {
    // A seat that an admin hands over has its base elsewhere.
    if (seat !== match.seat) hide();
    seat = match.seat;
    if (match.status === "lobby" || !hasState(match)) hide();
    else if (!showing) {
      showing = new AbortController();
      show(matchSource(match), showing.signal);
    }
    setText(byId("pause"), match.status === "paused" ? "Resume" : "Pause");
  }
  const subscriptions = [
    match.on("status", follow),
    match.on("reset", follow),
    match.on("players", follow),
    match.on("rejected", ({ name, reason }) => say(`${titleOf(name)} was refused: ${reason}.`, "bad")),
  ];
  function leave(): void {
    for (const unsubscribe of subscriptions) unsubscribe();
    hide();
  }
  screens.addEventListener("lockstride-leave", leave, { once: true });
  follow();

  function offer(id: string, act: () => unknown): void {
    byId(id).onclick = async () => {
      byId<HTMLDialogElement>("options").close();
      try {
        await act();
      } catch (error) {
        say(explainError(error), "bad");
      }
    };
  }
  byId("show-options").onclick = () => {
    byId<HTMLSelectElement>("speed").value = match.speed;
    byId("pause").hidden = !match.mayPause;
    byId("speed-choice").hidden = !match.maySetSpeed;
    byId<HTMLDialogElement>("options").showModal();
  };
  byId("speed").onchange = () => match.setSpeed(byId<HTMLSelectElement>("speed").value as Skirmish["speed"]);
  offer("pause", () => (match.status === "paused" ? match.resume() : match.pause()));
  offer("save", async () => download(await match.save(), "save"));
  offer("save-replay", async () => download(await match.replay(), "replay"));
  offer("show-developer", () => (byId("developer").hidden = !byId("developer").hidden));
  byId("break-things").onclick = () => (byId("developer").hidden = false);
  byId("hide-developer").onclick = () => (byId("developer").hidden = true);
}

function hasState(match: Skirmish): boolean {
  try {
    return match.state !== undefined;
  } catch {
    return false;
  }
}
