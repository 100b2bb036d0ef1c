import { RULES } from "../../rules/catalogue.ts";
import type { Result } from "../../rules/state.ts";
import { byId, create, redraw, setText } from "../dom.ts";
import { nameOf, type Source } from "../source.ts";
import { clock } from "../words.ts";
import { scoreTable } from "./scores.ts";

const HOW: Record<Result["by"], string> = {
  conquest: "as the last side standing",
  spire: "by holding the Spire",
  time: "with the lead when time ran out",
};

/** A match's end shows inside Lockstride's own dialog. A round's end, and a replay's, show on the field. */
export function updateOutcome({ state, tick, seat, match }: Source): void {
  const { outcome, scores } = state;
  const isOnField = state.endless || !match;
  byId("round").hidden = !outcome || !isOnField;
  if (!outcome) return;
  setText(
    byId("next-round"),
    state.endless ? `The next round begins in ${clock(outcome.at + RULES.breakTicks - tick)}.` : "",
  );
  redraw(byId(isOnField ? "round-scores" : "final-scores"), [outcome, seat, [...scores]], () => {
    const { winners, by } = outcome;
    const verdict =
      seat === null || !scores.has(seat) ? "The battle is over" : winners.includes(seat) ? "Victory" : "Defeat";
    const names = new Intl.ListFormat("en").format(winners.map((winner) => nameOf(state, winner)));
    return [
      create("h2", { className: verdict === "Defeat" ? "bad" : "" }, verdict),
      create("p", {}, winners.length > 0 ? `${names} won ${HOW[by]}.` : "Nobody won."),
      scoreTable(state),
    ];
  });
}
