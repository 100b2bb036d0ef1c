import { decodeStream } from "../base/decode-text.ts";
import { invalidOption, LockstrideError } from "../base/errors.ts";

const MAX_INPUT_BYTES = 16 * 1024;

/** Not LOCKSTRIDE_PASSWORD, which is `serve`'s password for the match. */
const VARIABLE = "LOCKSTRIDE_ACCOUNT_PASSWORD";

export const PASSWORD_HELP = `
The password comes from ${VARIABLE}, else
from a line of standard input, which a terminal does not show.`;

export interface Question {
  readonly label: string;
  /** A terminal asks twice. */
  readonly isNew?: boolean;
}

/** One for each question. None is ever a flag, which other users could read in the list of processes. */
export async function askPasswords(...questions: Question[]): Promise<string[]> {
  const given = process.env[VARIABLE];
  if (given) console.error(`Using the password in ${VARIABLE}.`);
  const known = given ? [given] : [];
  const open = questions.slice(known.length);
  if (open.length === 0) return known;
  return [...known, ...(await askSecrets(...open))];
}

export function askSecrets(...questions: Question[]): Promise<string[]> {
  return process.stdin.isTTY ? fromTerminal(questions) : fromPipe(questions);
}

async function fromPipe(questions: Question[]): Promise<string[]> {
  let text = "";
  for await (const piece of decodeStream(process.stdin, "Standard input")) {
    text += piece;
    if (text.length > MAX_INPUT_BYTES || text.split("\n").length > questions.length) break;
  }
  const lines = text.split(/\r\n?|\n/);
  return questions.map(({ label, isNew }, index) => {
    const line = lines[index];
    if (!line) throw invalidOption(`Give the ${label.toLowerCase()} on line ${index + 1} of standard input.`);
    // Or it would become a password that nobody can type.
    if (/[\0\ufffd]/.test(line)) throw invalidOption(`The ${label.toLowerCase()} on standard input is not UTF-8 text.`);
    // cmd's `echo` keeps the space before a pipe.
    if (isNew && line !== line.trim()) {
      throw invalidOption(
        `The ${label.toLowerCase()} on standard input has a space at one end. Remove it, or type the password at a terminal.`,
      );
    }
    return line;
  });
}

export async function fromTerminal(questions: Question[]): Promise<string[]> {
  const answers = [];
  for (const { label, isNew } of questions) {
    const answer = await prompt(label);
    if (isNew && answer !== (await prompt("Once more"))) throw invalidOption("The two passwords differ. Try again.");
    answers.push(answer);
  }
  return answers;
}

async function prompt(label: string): Promise<string> {
  const { default: password } = await import("@inquirer/password");
  // After Ctrl-D the prompt stops reading, and would never settle.
  const ended = new AbortController();
  const end = (): void => ended.abort();
  process.once("beforeExit", end);
  try {
    return await password({ message: `${label}:` }, { output: process.stderr, signal: ended.signal });
  } catch (cause) {
    throw new LockstrideError("aborted", "No password was given, and nothing was changed.", { cause });
  } finally {
    process.off("beforeExit", end);
  }
}
