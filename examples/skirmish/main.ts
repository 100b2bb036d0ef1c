import { join } from "lockstride";
import game from "./game.ts";
import { Controls } from "./page/controls.ts";
import { startHud } from "./page/hud.ts";
import { showFailure, startNotices } from "./page/notices.ts";
import { createStage } from "./page/stage.ts";
import { View } from "./page/view.ts";

const query = new URLSearchParams(location.search);

/** Kept for the tab, so that a reload comes back under the same name. */
function guestName(): string {
  const name = sessionStorage.getItem("skirmish.name") ?? `Guest ${Math.floor(1000 + Math.random() * 9000)}`;
  sessionStorage.setItem("skirmish.name", name);
  return name;
}

async function play(): Promise<void> {
  const stage = await createStage(document.getElementById("field")!);
  const match = await join(game, query.get("server") ?? location.host, { name: query.get("name") ?? guestName() });
  Object.assign(window, { match });

  const view = new View(stage, match);
  const controls = new Controls(stage, match);
  stage.app.ticker.add(({ deltaMS }) => {
    view.draw(deltaMS, controls.selection);
    controls.draw();
  });
  startHud(match);
  startNotices(match);
}

play().catch((error) => showFailure("Could not join the match", error));
