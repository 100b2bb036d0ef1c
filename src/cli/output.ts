import { cleanText } from "../base/text.ts";
import { printableLines } from "../platform/node/terminal.ts";

export function print(line: string): void {
  console.log(cleanText(line));
}

export function printFailure(message: string): void {
  console.error(`error: ${printableLines(message)}`);
}
