import { cleanText } from "../../base/text.ts";

/** Makes text safe for a terminal. Its later lines are indented, so that none can pass for a message of its own. */
export function printableLines(text: string): string {
  return text.split("\n").map(cleanText).join("\n  ");
}
