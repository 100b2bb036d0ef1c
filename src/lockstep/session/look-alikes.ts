// Which names pass for each other.

import { nameKey } from "../../base/text.ts";

/** Capitals and small letters of Greek and Cyrillic, and digits, each before the Latin letter that it passes for. */
const PAIRS =
  "ΑaΒbΕeΖzΗhΙIΚkΜmΝnΟoΡpΤtΥyΧxαaιiκkνvοoρpυuχx" +
  "АaВbЕeКkМmНhОoРpСcТtУyХxЅsІIЈjԚqԜwӀlаaеeоoрpсcуyхxѕsіiјjһhԁdԛqԝwӏl" +
  "ɑaɡg0o1l|l";
const LATIN = new Map(PAIRS.match(/../g)!.map((pair) => [pair[0]!, pair[1]!]));
/** Spaces of any width, and the characters that draw nothing although Unicode calls them neither that nor ignorable. */
const BLANKS = /[\s\p{Cf}\u2800\ufffc\u{13441}\u{13442}\u{1d159}]|\u303f|\u{16fe4}/gu;

/**
 * Two names have one of these in common if they are the same, or pass for each other through blanks or the commonest
 * look-alikes. Unicode's whole table, which the coordinator uses for usernames, would be too much for every page to load.
 * The first is shared only by names that are the same.
 */
export function formsOf(name: string): string[] {
  const latin = name.normalize("NFKD").replace(/[^a-z]/gi, (letter) => LATIN.get(letter) ?? letter);
  // A capital I passes for a small l, and is the same letter as a small i, which does not.
  const looks = [latin, latin.replaceAll("I", "l")].map((look) => `look ${nameKey(look).replace(BLANKS, "")}`);
  return [`name ${nameKey(name)}`, ...looks];
}

export function isAlike(one: string, other: string): boolean {
  const forms = formsOf(other);
  return formsOf(one).some((form) => forms.includes(form));
}

export function isBlank(name: string): boolean {
  return nameKey(name).replace(BLANKS, "") === "";
}
