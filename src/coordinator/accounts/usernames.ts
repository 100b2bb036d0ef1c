import { randomInt } from "node:crypto";
import unhomoglyph from "unhomoglyph";
import { cleanText, nameKey } from "../../base/text.ts";
import { MAX_NAME_LENGTH } from "../../wire/limits.ts";
import { invalid } from "./refusals.ts";

/** Some scripts and emoji need the two joiners and the emoji selector. They tell no two names apart. */
const JOINERS = /\u200c|\u200d|\ufe0f/g;
const PRINTABLE = /^[\p{L}\p{M}\p{N}\p{P}\p{S} ]+$/u;
/** The last two are symbols that draw nothing. */
const INVISIBLE = /[\p{Default_Ignorable_Code_Point}\u2800\u{1d159}]/u;
/** As a skeleton, in which 0 and 1 are letters. */
const NUMBERED = / \([\dol]+\)$/;

/** The name as it is stored and shown. */
export function checkUsername(typed: string): string {
  const name = typed.trim().normalize("NFC");
  if (name === "" || name.length > MAX_NAME_LENGTH) throw invalid(`A username has 1 to ${MAX_NAME_LENGTH} characters.`);
  const visible = name.replace(JOINERS, "");
  if (!PRINTABLE.test(visible) || INVISIBLE.test(visible) || /^[\p{M} ]| $/u.test(visible)) {
    throw invalid("A username may hold letters, digits, punctuation, symbols and spaces, but nothing invisible.");
  }
  if (skeletonsOf(name).some((skeleton) => NUMBERED.test(skeleton))) {
    throw invalid('A username cannot end like "Ada (2)", which is how a match tells guests of one name apart.');
  }
  return name;
}

/** The usernames to try for a name from elsewhere: itself if it can be one, then with numbers, as in "Ada#4821". */
export function usernamesFor(wished: string): string[] {
  const spaced = wished.normalize("NFC").replace(/\s+/g, " ");
  const letters = [...spaced].filter((letter) => PRINTABLE.test(letter) && !INVISIBLE.test(letter));
  const stem = letters.join("").replace(/^[\p{M} ]+/u, "") || "Player";
  const cut = (length: number): string => cleanText(stem.slice(0, length)).trim();
  const numbered = [4, 4, 6, 9].map(
    (digits) => `${cut(MAX_NAME_LENGTH - 1 - digits)}#${randomInt(10 ** (digits - 1), 10 ** digits)}`,
  );
  return [wished, cut(MAX_NAME_LENGTH), ...numbered].flatMap((name) => {
    try {
      return checkUsername(name);
    } catch {
      return [];
    }
  });
}

/**
 * Two names pass for each other if they share one of these. Look-alikes depend on case (Greek "Ν" is like "N", and
 * its small form "ν" like "v"), so a name counts as it is written, in capitals and in small letters.
 */
export function skeletonsOf(name: string): string[] {
  const capitals = nameKey(name);
  return [...new Set([name, name.normalize("NFKC"), capitals, capitals.toLowerCase()].map(caselessSkeleton))].sort();
}

/** "l" is like "I", which is the same letter as "i". So all three are one. */
function caselessSkeleton(name: string): string {
  return skeleton(nameKey(skeleton(name)).toLowerCase())
    .toLowerCase()
    .replaceAll("i", "l");
}

/** By Unicode's UTS #39. */
function skeleton(text: string): string {
  return unhomoglyph(text.replace(JOINERS, "").normalize("NFD")).normalize("NFD");
}
