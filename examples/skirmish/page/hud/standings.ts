// The armies, their time at the Spire, and alliances.
import { areAllies, offers } from "../../rules/alliances.ts";
import { isSpireOpen } from "../../rules/buildings.ts";
import { RULES, SECOND } from "../../rules/catalogue.ts";
import { heldBySide } from "../../rules/rounds.ts";
import type { Army } from "../../rules/state.ts";
import { byId, create, redraw, setText } from "../dom.ts";
import { colourOf } from "../draw/pen.ts";
import type { Commander } from "../input/commander.ts";
import { nameOf, ownArmy, type Source } from "../source.ts";
import { clock } from "../words.ts";

export function updateStandings(commander: Commander): void {
  const { source } = commander;
  const { state } = source;
  const armies = [...state.armies.values()];
  const list = byId("armies");
  setText(byId("clock"), clock(SECOND * Math.floor((source.tick - state.startedAt) / SECOND)));
  setText(byId("goal"), goalOf(source));
  // On a phone, the dialogs begin below the last row.
  document.body.style.setProperty("--armies", `${armies.length}`);
  const key = armies.map(({ seat, colour }) => [nameOf(state, seat), colour]);
  redraw(list, key, () => armies.map((army) => rowFor(nameOf(state, army.seat), army)));

  const own = ownArmy(source);
  for (const [i, army] of armies.entries()) {
    const row = list.children[i] as HTMLElement;
    row.classList.toggle("own", army === own);
    row.style.setProperty("--share", `${heldBySide(state, army) / RULES.holdToWin}`);
    setText(row.querySelector("small")!, army.size.toLocaleString("en"));
    const button = row.querySelector("button")!;
    button.hidden = !own || army === own;
    if (!own || army === own) continue;
    const isOffered = offers(own, army);
    setText(button, isOffered ? (areAllies(own, army) ? "Allied" : "Offered") : offers(army, own) ? "Accept" : "Ally");
    button.ariaPressed = `${isOffered}`;
    const order = { player: army.seat, on: !isOffered };
    button.onclick = () => commander.send("ally", order);
  }
}

function rowFor(name: string, army: Army): HTMLElement {
  const ally = create("button", { title: "An alliance holds while both sides offer it" });
  const row = create("li", {}, create("span", {}, name), create("small", { title: "Units" }), ally);
  row.style.setProperty("--team", colourOf(army.colour));
  return row;
}

function goalOf({ state, tick, seat }: Source): string {
  const elapsed = tick - state.startedAt;
  if (!isSpireOpen(state, tick)) return `The Spire opens in ${clock(RULES.spireOpensAt - elapsed)}`;
  const spire = [...state.buildings.values()].find(({ kind }) => kind === "spire")!;
  const holder = state.armies.get(spire.owner ?? -1);
  const left = holder ? RULES.holdToWin - heldBySide(state, holder) : RULES.holdToWin;
  if (RULES.timeLimit - elapsed < left) return `Time is up in ${clock(RULES.timeLimit - elapsed)}`;
  if (!holder) return "The Spire is open";
  return `${holder.seat === seat ? "You win" : `${nameOf(state, holder.seat)} wins`} in ${clock(left)}`;
}
