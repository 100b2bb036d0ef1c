import type { State } from "../../rules/state.ts";
import { create } from "../dom.ts";
import { colourOf } from "../draw/pen.ts";
import { clock } from "../words.ts";

export function scoreTable({ scores, armies }: State): HTMLTableElement {
  const head = create(
    "tr",
    {},
    ...["Player", "Kills", "Losses", "Mined", "Spire"].map((text) => create("th", {}, text)),
  );
  const rows = [...scores].map(([seat, { name, colour, kills, losses, mined }]) => {
    const army = armies.get(seat);
    const held = army ? clock(army.heldTicks) : "out";
    const row = create(
      "tr",
      {},
      ...[name, kills, losses, mined, held].map((cell) => create("td", {}, cell.toLocaleString("en"))),
    );
    row.style.setProperty("--team", colourOf(colour));
    return row;
  });
  return create("table", {}, head, ...rows);
}
