import { LockstrideError } from "../base/errors.ts";

/** Phones and word processors curl quotes by themselves. */
const QUOTED = /^["“„]((?:[^"“”\\]|\\.)*)["”“](?=\s|$)/;

/** The line does not fit the command. The reply adds its usage. */
export function misuse(message: string): LockstrideError {
  return new LockstrideError("invalid-command", message);
}

/** Reads a console line from left to right. A word ends at a space, unless it is in double quotes. */
export class Words {
  /** Whether the last word read was in quotes. */
  wasQuoted = false;

  constructor(public unread: string) {}

  next(): string | undefined {
    const unread = this.unread.trimStart();
    this.unread = unread;
    if (unread === "") return undefined;
    const quoted = QUOTED.exec(unread);
    if (!quoted && /^["“„]/.test(unread)) throw misuse("A quote is not closed.");
    const raw = quoted?.[0] ?? /^\S+/.exec(unread)![0];
    this.wasQuoted = quoted !== null;
    this.unread = unread.slice(raw.length).trimStart();
    return quoted ? quoted[1]!.replace(/\\(["“”\\])/g, "$1") : raw;
  }

  /** `what` names the word, for the error if there is none. */
  need(what: string): string {
    const word = this.next();
    if (!word) throw misuse(`Give ${what}.`);
    return word;
  }

  /** Reads the next word only if it is one of these. */
  take(...choices: string[]): string | undefined {
    const word = /^\S*/.exec(this.unread)![0].toLowerCase();
    if (!choices.includes(word)) return undefined;
    this.next();
    return word;
  }

  /** All that is left, as free text. Quotes around the whole of it are dropped. */
  rest(): string {
    const { unread } = this;
    const text = QUOTED.exec(unread)?.[0] === unread ? this.next()! : unread;
    this.unread = "";
    return text;
  }

  end(): void {
    if (this.unread !== "") throw misuse("That is more than the command takes. A name with spaces goes in quotes.");
  }
}

export function readFlag(text: string): boolean {
  if (/^(true|on|yes|1)$/i.test(text)) return true;
  if (/^(false|off|no|0)$/i.test(text)) return false;
  throw misuse("The value must be true or false.");
}

export function readNumber(text: string, min: number, max: number, isWhole = true): number {
  const value = (isWhole ? /^\d+$/ : /^\d*\.?\d+$/).test(text) ? Number(text) : Number.NaN;
  if (value >= min && value <= max) return value;
  throw misuse(`The value must be a ${isWhole ? "whole " : ""}number from ${min} to ${max}.`);
}
