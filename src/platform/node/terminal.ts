/** Control characters, line separators, and the marks that reverse the direction of text. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Makes one line of someone else's text harmless in a terminal or a log. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Keeps the line breaks, and indents what follows them so that it cannot pass for a message of its own. */
export function printableLines(text: string): string {
  return text.split("\n").map(printable).join("\n  ");
}
