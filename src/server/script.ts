import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { decodeStream } from "../base/decode-text.ts";

/** Said as chat, a script's comment would reach the players. "#1 wins" is no comment. */
const COMMENT = /^#(?!\d)/;

/** The console lines of a file or a pipe at standard input. */
export async function* scriptLines(): AsyncGenerator<string> {
  const input = Readable.from(decodeStream(process.stdin, "Standard input"));
  for await (const typed of createInterface({ input })) {
    const line = typed.trim();
    if (line && !COMMENT.test(line)) yield line;
  }
}
