import { readFileSync, statSync } from "node:fs";
import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { NOT_TEXT, textDecoderFor } from "../../base/decode-text.ts";
import { LockstrideError, messageOf } from "../../base/errors.ts";
import { systemCode } from "../../platform/node/failures.ts";

export type { Node };

/** Room for half a million bans with their reasons. */
const MAX_FILE_BYTES = 64 * 2 ** 20;

const SYNTAX_FAULTS: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  InvalidSymbol: 'this is not JSON. Put names and text in straight double quotes ("), and write true and false so',
  InvalidNumberFormat: "a number is malformed",
  PropertyNameExpected: "a key in double quotes is missing",
  ValueExpected: "a value is missing",
  ColonExpected: "a colon is missing",
  CommaExpected: "a comma is missing before this",
  CloseBraceExpected: "a closing } is missing",
  CloseBracketExpected: "a closing ] is missing",
  EndOfFileExpected: "more follows after the closing bracket",
  UnexpectedEndOfComment: "a comment is not closed",
  UnexpectedEndOfString: "a closing quote is missing",
  InvalidCharacter: "text holds a tab or a control character. Write a tab as \\t",
  InvalidEscapeCharacter: "a backslash in text has to be doubled",
  InvalidUnicode: "a backslash in text has to be doubled",
};

/** Nothing if there is no such file. */
export function readBytes(path: string): Buffer | undefined {
  try {
    if (statSync(path).size > MAX_FILE_BYTES) throw new Error(`it is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB`);
    return readFileSync(path);
  } catch (cause) {
    if (systemCode(cause) === "ENOENT") return undefined;
    throw new LockstrideError("bad-file", `Cannot read ${path} (${messageOf(cause)}).`, { cause });
  }
}

/** JSON as people save it. No message quotes a value, since it may be a secret. */
export class JsonFile {
  readonly text: string;
  /** Nothing for a file that is blank. */
  readonly root: Node | undefined;

  constructor(
    readonly path: string,
    bytes: Uint8Array,
  ) {
    const decoder = textDecoderFor(bytes);
    try {
      this.text = decoder.decode(bytes);
    } catch {
      // Only to find the line.
      this.text = new TextDecoder(decoder.encoding).decode(bytes);
      throw this.fault({ offset: this.text.indexOf("\ufffd") }, `this is ${NOT_TEXT}`);
    }
    const errors: ParseError[] = [];
    try {
      this.root = parseTree(this.text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    } catch {
      throw this.fault({ offset: 0 }, "brackets are nested too deeply");
    }
    const [first] = errors;
    if (first) throw this.fault(first, SYNTAX_FAULTS[printParseErrorCode(first.error)] ?? "this is not JSON");
  }

  /** File and line, to begin a message with. */
  place({ offset }: { offset: number }): string {
    return `${this.path}, line ${this.lineOf(offset)}`;
  }

  fault(at: { offset: number }, cause: string): LockstrideError {
    return new LockstrideError("bad-file", `${this.place(at)}: ${cause}${/[.?]$/.test(cause) ? "" : "."}`);
  }

  /** An object's values by key, without the keys that serve as comments. */
  fields(object: Node): Map<string, Node> {
    const fields = new Map<string, Node>();
    for (const property of object.children!) {
      const [{ value: key }, value] = property.children as [Node, Node];
      if (/^(_|\/\/|#|\$schema$)/.test(key)) continue;
      const earlier = fields.get(key);
      if (earlier) {
        throw this.fault(property, `${JSON.stringify(key)} is also on line ${this.lineOf(earlier.offset)}. Remove one`);
      }
      fields.set(key, value);
    }
    return fields;
  }

  /** Digits without quotes count as text too, exactly as they are written. */
  string(node: Node, what: string): string {
    if (node.type === "string") return node.value;
    if (node.type === "number") return this.source(node);
    if (node.type === "null") return "";
    throw this.fault(node, `${what} must be text in double quotes`);
  }

  boolean(node: Node, what: string): boolean {
    const word = String(node.value).trim().toLowerCase();
    if (word === "true" || word === "false") return word === "true";
    throw this.fault(node, `${what} must be true or false`);
  }

  number(node: Node, what: string, { min = 0, max, isWhole }: { min?: number; max: number; isWhole: boolean }): number {
    // In quotes, "1.500" is one and a half to some and fifteen hundred to others.
    const isQuoted = node.type === "string" && /^\s*(?![1-9]\d{0,2}\.\d{3}\s*$)\d+(\.\d+)?\s*$/.test(node.value);
    const value = node.type === "number" || isQuoted ? Number(node.value) : Number.NaN;
    if (value >= min && value <= max && (!isWhole || Number.isInteger(value))) return value;
    const kind = isWhole ? "a whole number" : "a number such as 10 or 0.5,";
    throw this.fault(node, `${what} must be ${kind} from ${min} to ${max}, without separators or a unit`);
  }

  source({ offset, length }: Node): string {
    return this.text.slice(offset, offset + length);
  }

  private lineOf(offset: number): number {
    return this.text.slice(0, offset).split(/\r\n|\r|\n/).length;
  }
}
