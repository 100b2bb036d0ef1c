// A name is kept with each of the browser's identities, and the one that was typed in this tab with the tab too.

import { parseInvite } from "../../connect/invite-code.ts";
import { dropStaleMarks, identityNumber } from "../../platform/browser/identity.ts";
import { MAX_NAME_LENGTH } from "../../wire/limits.ts";
import { redrawAll } from "../kit/redraws.ts";
import { texts } from "../texts.ts";
import { keep, recall, textOf } from "./storage.ts";

let typed: string | undefined;
/** As first shown, so that typing in another tab does not change it unseen. */
let inherited: string | undefined;
const guestNumbers = new Map<string, number>();
let settled: Promise<void> | undefined;

/** Resolves once it is known which identity this tab would get, and so its name. */
export function nameIsSettled(): Promise<void> {
  settled ??= dropStaleMarks().then(() => {
    inherited = undefined;
    redrawAll();
  });
  return settled;
}

/** The name given in this tab, else its identity's, else the first identity's. Empty if there is none. */
export function chosenName(): string {
  void nameIsSettled();
  typed ??= textOf(recall("sessionStorage", "name").name);
  inherited ??= textOf(recall("localStorage", keyOf("name")).name ?? recall("localStorage", "name").name) ?? "";
  return typed ?? inherited;
}

export function playerName(): string {
  return (chosenName() || texts.guestName(guestNumber())).slice(0, MAX_NAME_LENGTH);
}

export function setPlayerName(name: string): void {
  typed = name.trim();
  keep("sessionStorage", "name", { name: typed });
  keepName();
}

/** Call again in a match, since only then is it certain which identity the tab has. */
export function keepName(): void {
  keep("localStorage", keyOf("name"), { name: chosenName() });
}

function guestNumber(): number {
  const key = keyOf("guest");
  const kept = recall("sessionStorage", "guest").number ?? recall("localStorage", key).number;
  const number = guestNumbers.get(key) ?? (Number(kept) || Math.floor(1000 + Math.random() * 9000));
  if (!guestNumbers.has(key)) keep("localStorage", key, { number });
  guestNumbers.set(key, number);
  return number;
}

function keyOf(what: "name" | "guest"): string {
  const query = new URLSearchParams(location.search);
  const number = identityNumber({ place: query.get("server") ?? parseInvite(query.get("join") ?? "")?.code });
  return number === 0 ? what : `${what} ${number}`;
}
