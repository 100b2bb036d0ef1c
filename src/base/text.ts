// Control characters, line breaks, direction overrides and halves of surrogate pairs: all can forge terminal output.
const UNSAFE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/gu;

/** Makes another person's text safe to print on one line. */
export function cleanText(text: string): string {
  return text.replace(/[\t\n\r]+/g, " ").replace(UNSAFE, "");
}

/** Equal for names that differ only in case, Unicode form, spacing or invisible characters. */
export function nameKey(name: string): string {
  return name
    .normalize("NFKC")
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .toLowerCase()
    .toUpperCase()
    .normalize("NFKC")
    .replace(/\s+/g, " ")
    .trim();
}

/** Nothing for what is not JSON. The parser's own message is dropped, since it may quote a secret. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
