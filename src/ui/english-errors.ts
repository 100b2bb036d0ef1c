import type { ErrorCase, ErrorCode } from "../base/errors.ts";

type ErrorText = string | ((words: string, count: number) => string);

const because = (reason: string): string => (reason ? ` The reason: ${reason.replace(/(?<![.!?])$/, ".")}` : "");

function duration(seconds: number): string {
  const [count, unit] = seconds < 60 ? [seconds, "second"] : [Math.ceil(seconds / 60), "minute"];
  return `${count} ${unit}${count === 1 ? "" : "s"}`;
}

const GAME_FAULT = "Something went wrong in the game. Reload the page, and tell its makers if it happens again.";

/** A player's text for every error code, and for the cases of a code that a player can do something different about. */
export const englishErrors = {
  "error.unreachable": "The match cannot be reached. Check your connection, and try again.",
  "error.coordinator": "The game's online service cannot be reached. Check your connection, or try again later.",
  "error.page": "A part of the game did not load. Check your connection, and reload the page.",
  "error.address":
    "Nobody answers at that address. Check it, and that the match is still on. If your browser asks about the local network, allow it and try again.",
  "error.not-host": "That is the address of a player. Ask for the host's.",
  "error.connection-lost": "The connection to the match was lost. Check yours, and join again.",
  "error.invalid-address": "That is not the address of a match. Check how it is spelled.",
  "error.unknown-invite": "Nobody holds this match. Its last player has gone, or the code is wrong.",
  "error.relay-refused": "This match can be reached only through the relay, which you or its host declined.",
  "error.port-in-use": "Another match is running on this computer. Close it first.",
  "error.timed-out": "There was no answer in time. Try again.",
  "error.held-up": "The match waited too long for you, and went on without you. You can join again.",
  "error.aborted": "That was cancelled.",

  "error.wrong-password": "That password is wrong.",
  "error.unverified": "You need an account for this.",
  "error.unproven": "The host could not check your account. Try again later.",
  "error.signed-out": "You have been signed out. Sign in again to go on.",
  "error.name-taken": "That username, or one that looks like it, is taken. Choose another.",
  "error.username-needed": "You are new here. Choose a username.",
  "error.unknown-player": "No player has that username. Check how it is spelled.",
  "error.rate-limited": "That was too many tries. Wait a minute, and try again.",
  "error.queue-full": "That was too much at once. Wait a moment, and try again.",

  "error.full": "The match is full.",
  "error.spectators-full": "The match has no room for another spectator.",
  "error.banned": (reason: string): string => `You are banned from this match.${because(reason)}`,
  "error.kicked": "You were removed from the match.",
  "error.by-admin": (reason: string, seconds: number): string =>
    `An admin kicked you. You can come back in ${duration(seconds)}.${because(reason)}`,
  "error.voted-out": (_: string, seconds: number): string =>
    `The other players voted you out. You can come back in ${duration(seconds)}.`,
  "error.barred": (_: string, seconds: number): string =>
    `You were kicked from this match. You can come back in ${duration(seconds)}.`,
  "error.idle": "You were removed for doing nothing for too long. Join again when you are back.",
  "error.replaced": "You are now playing this match in another tab or on another device.",
  "error.closed": "The match has closed.",
  "error.host-left": "The host left, and nobody could take over.",
  "error.server-stopped": "The server has shut down.",

  "error.not-allowed": "That is not possible just now.",
  "error.whitelist": (key: string, isReserved = 0): string =>
    isReserved
      ? "This match's seats are reserved for other players."
      : `Only players on this match's list can join. Ask an admin to add you${key && `, and give them this: ${key}`}.`,
  "error.not-admitted": (reason: string): string => `You were not let into this match.${because(reason)}`,
  "error.no-spectators": "The host does not let anyone watch this match.",
  "error.own-match": "You are the host of this match, in another tab or on another device.",
  "error.has-seat": "You have a seat in this match, so join it as a player.",
  "error.not-ready": (names: string): string => `Not everyone is ready: ${names}.`,
  "error.objection": (objection: string): string => `The match cannot start yet: ${objection}`,
  "error.from-save": "This match goes on from a saved game, so that cannot be changed.",
  "error.save-gone": "The saved game left with the first host. Host a new match from it.",
  "error.not-kickable": "The host and the admins cannot be voted out while they are connected.",
  "error.not-registered": "The game's online service cannot take this match just now. Try again later.",

  "error.incompatible": "That is from another version of the game, or from another game.",
  "error.bad-file": "That file is damaged, or is not the right kind of file.",
  "error.no-save": (_: string, number: number): string => `There is no save ${number}.`,
  "error.storage": "That could not be saved. This device may be out of space.",
  "error.too-large": "That is too large for this game to load.",
  "error.too-slow": "This device or its connection cannot keep up with the match. Close other programs, and try again.",
  "error.out-of-sync": "Your game kept differing from the other players'. Reload the page, and join again.",

  "error.invalid-option": "The game cannot use that. Check what you entered.",
  "error.invalid-command": "The game did not accept that order.",
  "error.invalid-game": GAME_FAULT,
  "error.invalid-state": GAME_FAULT,
  "error.game-error": GAME_FAULT,
} satisfies Record<`error.${ErrorCode | ErrorCase}`, ErrorText>;
