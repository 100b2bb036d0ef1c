import { hasCode, joinInvited, joinServer, setPlayerName } from "./page/connect.ts";
import { Controls } from "./page/controls.ts";
import { element } from "./page/element.ts";
import { startHud } from "./page/hud.ts";
import { showInvitation } from "./page/invitation.ts";
import type { Skirmish } from "./page/match.ts";
import { showFailure, showNotice, startNotices } from "./page/notices.ts";
import { createStage } from "./page/stage.ts";
import { chooseMatch } from "./page/start.ts";
import { View } from "./page/view.ts";

const { name, server, join: code } = Object.fromEntries(new URLSearchParams(location.search));

function enter(): Promise<Skirmish> {
  if (name) setPlayerName(name);
  if (!server && !code) return chooseMatch();
  showNotice("Joining the match…", "If its host has just gone, another player takes over first.");
  return server ? joinServer(server) : joinInvited(code!);
}

async function play(): Promise<void> {
  const stage = await createStage(element("field"));
  const match = await enter();
  Object.assign(window, { match });

  const view = new View(stage, match);
  const controls = new Controls(stage, match);
  stage.app.ticker.add(({ deltaMS }) => {
    view.draw(deltaMS, controls.selection);
    controls.draw();
  });
  stage.app.start();
  startHud(match);
  startNotices(match);
  // A server that was joined by address may have its code from another coordinator than this page's.
  if (match.invite && !server) showInvitation(match.invite);
  document.body.classList.add("playing");
}

play().catch((error) => {
  if (hasCode(error, "unknown-invite")) {
    showFailure("Nobody holds this match", "Its last player has gone, or the link is wrong.");
  } else {
    showFailure("Could not join the match", error);
  }
});
