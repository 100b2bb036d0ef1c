import { type ErrorCode, invalidOption, LockstrideError, messageOf } from "../base/errors.ts";
import { english } from "./english.ts";
import { redrawAll } from "./kit/redraws.ts";

/** Every text of the screens. Those that hold a name or a number are functions. */
export type Texts = typeof english;

/** The English texts. */
export const defaultTexts: Readonly<Texts> = Object.freeze({ ...english });

export const texts: Texts = { ...english };

/** Replaces the given texts in all elements, also those already shown. `setTexts(defaultTexts)` undoes it. */
export function setTexts(replacements: Partial<Texts>): void {
  const given = Object.entries(replacements).filter(([, text]) => text !== undefined);
  for (const [key, text] of given) {
    const kind = Object.hasOwn(english, key) && typeof english[key as keyof Texts];
    if (typeof text === kind) continue;
    const problem = kind ? `The text "${key}" must be a ${kind}.` : `There is no text "${key}".`;
    throw invalidOption(`${problem} See defaultTexts.`);
  }
  Object.assign(texts, Object.fromEntries(given));
  redrawAll();
}

export function codeOf(error: unknown): ErrorCode | undefined {
  return error instanceof LockstrideError ? error.code : undefined;
}

/** Thrown by a screen, with a message that is one of the texts already. */
export class ScreenError extends Error {}

const MAX_REMEMBERED = 50;
const logged = new Set<string>();

/**
 * A failure, as the player reads it. The developer's message goes to the console. `own` has the texts for codes that
 * mean something narrower where this is called.
 */
export function explain(error: unknown, own: Partial<Record<ErrorCode, string>> = {}): string {
  if (error instanceof ScreenError) return error.message;
  // Polling and redrawing meet the same failure again and again.
  if (logged.size >= MAX_REMEMBERED) logged.clear();
  if (!logged.has(messageOf(error))) console.warn(error);
  logged.add(messageOf(error));
  const code = codeOf(error) ?? "game-error";
  const { case: narrower, words = "", count = 0 } = (error as Partial<LockstrideError> | undefined)?.detail ?? {};
  const text = (narrower && texts[`error.${narrower}`]) ?? own[code] ?? texts[`error.${code}`];
  return texts.error(code, typeof text === "function" ? text(words, count) : text);
}

/**
 * Any failure in a player's words, for a game's own screens. The developer's message goes to the console.
 *
 * @example
 * await join(game, invite, { coordinator }).catch((error) => alert(explainError(error)));
 */
export function explainError(error: unknown): string {
  return explain(error);
}
