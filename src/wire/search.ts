// Matches a search against a listing's text, alike on the coordinator and on a LAN.

import { nameKey } from "../base/text.ts";
import type { Listing } from "./coordinator.ts";

/** Accents and vowel points, but not the marks that are letters of a word, as the vowels of Hindi and Thai are. */
const ACCENTS = /(?=\p{M})(?:\p{Diacritic}|[\u0300-\u036f]|[\u0653-\u0655])/gu;
/** Letters whose stroke or ligature Unicode does not take apart. */
const PLAIN: Readonly<Record<string, string>> = { Ø: "O", Ł: "L", Đ: "D", Ð: "D", Ħ: "H", Ŧ: "T", Æ: "AE", Œ: "OE" };
const FUSED = new RegExp(`[${Object.keys(PLAIN).join("")}]`, "g");

/** A listing is indexed anew at every change, which must stay cheap for a match of a thousand. */
const MAX_NAMES = 64;

export interface SearchText {
  readonly all: string;
  readonly tags: readonly string[];
}

export function searchTextOf({
  title,
  description,
  tags,
  players,
}: Pick<Listing, "title" | "description" | "tags" | "players">): SearchText {
  return { all: fold([title, description, ...tags, ...players.slice(0, MAX_NAMES)].join(" ")), tags: tags.map(fold) };
}

/** A game matches when every word is somewhere in its text, and it has every tag. */
export function matcherFor(search: string, tags: readonly string[]): (text: SearchText) => boolean {
  const words = [...new Set(fold(search).split(" "))].filter(Boolean);
  const wanted = tags.map(fold);
  return (text) => wanted.every((tag) => text.tags.includes(tag)) && words.every((word) => text.all.includes(word));
}

function fold(text: string): string {
  const bare = nameKey(text).normalize("NFD").replace(ACCENTS, "").normalize("NFC");
  return bare.replace(FUSED, (letter) => PLAIN[letter]!);
}
