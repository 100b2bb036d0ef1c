// Lockstride's own elements do all that is multiplayer: the menu hands over a match, and the page draws it.
import "lockstride/ui";
import { type LockstrideMenu, setTexts } from "lockstride/ui";
import game from "./game.ts";
import { byId, create } from "./page/dom.ts";
import { iconOf } from "./page/draw/sprites.ts";
import { onFile } from "./page/files.ts";
import { play } from "./page/play.ts";
import { watchReplay } from "./page/replay.ts";
import { setSound } from "./page/sound.ts";
import { CHOICES, FIELDS, titleOf } from "./page/words.ts";
import { queues } from "./queues.ts";
import { RULES } from "./rules/catalogue.ts";

setTexts({ field: (path) => FIELDS[path] ?? path, choice: (_, value) => CHOICES[value] ?? titleOf(`${value}`) });

const menu = document.querySelector<LockstrideMenu<typeof game>>("lockstride-menu")!;
menu.hostOptions = { lobby: true, maxPlayers: RULES.maxArmies, predict: "commands" };
menu.joinOptions = { predict: "commands" };
menu.queueOptions = { queues };
menu.addEventListener("lockstride-match", ({ detail: match }) => play(match));
menu.game = game;

byId("play-alone").onclick = async () => {
  const match = await menu.host({ visibility: "offline" });
  match?.addComputer();
};
byId("play-horde").onclick = async () => {
  const match = await menu.host({ visibility: "offline", options: { mode: "horde" } });
  const stop = match?.on("players", (players) => {
    if (players.length < 2) return;
    stop!();
    match.start();
  });
  match?.addComputer();
};
byId("load").onclick = () => byId("save-file").click();
byId("watch").onclick = () => byId("replay-file").click();
onFile(byId("save-file"), (save) => menu.host({ visibility: "offline", save }));
onFile(byId("replay-file"), watchReplay);

for (const button of document.querySelectorAll<HTMLElement>(".show-help")) {
  button.onclick = () => byId<HTMLDialogElement>("help").showModal();
}
byId<HTMLInputElement>("sound").onchange = () => setSound(byId<HTMLInputElement>("sound").checked);
// A button that kept the focus after a click, or got it back from its dialog, would take Space and Enter from the game.
addEventListener(
  "click",
  ({ detail, target }) =>
    detail > 0 && (target as Element).closest<HTMLElement>("#game button, [slot=toolbar]")?.blur(),
  { capture: true },
);

const parade = (["artillery", "rocketeer", "tank", "gunship", "spire"] as const).map((kind) =>
  iconOf(kind, kind === "spire" ? 2 : 0),
);
const foes = (["bomber", "tank", "rifleman", "buggy"] as const).map((kind) => create("i", {}, iconOf(kind, 1)));
byId("parade").append(...parade, ...foes);
