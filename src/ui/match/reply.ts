import { texts } from "../texts.ts";

/**
 * The console's reply to a button. A refusal that names a command is for somebody who typed one, and comes only when the
 * person, the seat or the right has just gone. `quoted` are the players' own words in it, which may hold anything.
 */
export function replyToButton(reply: string, ...quoted: string[]): string {
  const own = quoted.reduce((rest, words) => rest.replaceAll(words, ""), reply);
  return / \/[a-z]/.test(own) ? texts["error.not-allowed"] : reply;
}
