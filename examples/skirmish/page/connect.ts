// Every way into a match. The site that serves the page is its coordinator too.
import { browse, type GameEntry, host, type JoinOptions, join, LockstrideError } from "lockstride";
import game from "../game.ts";
import type { Skirmish } from "./match.ts";
import { askAboutRelay } from "./notices.ts";

const NAME_KEY = "skirmish.name";
const coordinator = new URL(".", location.href).href;

/** Kept for the tab, so that a reload comes back under the same name. */
export function playerName(): string {
  return sessionStorage.getItem(NAME_KEY) || setPlayerName(`Guest ${Math.floor(1000 + Math.random() * 9000)}`);
}

export function setPlayerName(name: string): string {
  sessionStorage.setItem(NAME_KEY, name.trim());
  return name;
}

export function joinLinkOf(code: string): string {
  return new URL(`?join=${encodeURIComponent(code)}`, location.href).href;
}

const options = () => ({ name: playerName(), coordinator, relay: askAboutRelay });

export const listGames = (): Promise<GameEntry[]> => browse(game, { coordinator });

export const hostGame = (visibility: "invite" | "public"): Promise<Skirmish> =>
  host(game, { ...options(), visibility });

export const joinListed = (entry: GameEntry): Promise<Skirmish> => joinWithPassword(entry, options());

export const joinServer = (address: string): Promise<Skirmish> => joinWithPassword(address, { name: playerName() });

/** Takes a code or a join link. A code goes into a link, since `join` would take a mistyped one for a host's name. */
export async function joinInvited(text: string): Promise<Skirmish> {
  try {
    return await joinWithPassword(text.includes("://") ? text : joinLinkOf(text), options());
  } catch (error) {
    if (!hasCode(error, "invalid-address")) throw error;
    throw new Error("That is not an invite code. A code has 12 letters and digits.", { cause: error });
  }
}

export const hasCode = (error: unknown, code: LockstrideError["code"]): boolean =>
  error instanceof LockstrideError && error.code === code;

/** Asks for a password once the host has said that it wants one. */
async function joinWithPassword(target: string | GameEntry, given: JoinOptions<typeof game>): Promise<Skirmish> {
  try {
    return await join(game, target, given);
  } catch (error) {
    const password = hasCode(error, "wrong-password") && prompt("The password of this match:");
    if (!password) throw error;
    return joinWithPassword(target, { ...given, password });
  }
}
