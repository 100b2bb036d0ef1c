// Finds `**` and `**=` in JavaScript source. An operator cannot be replaced at run time, as a function can.

import { isExactPower } from "./hazards.ts";

export interface Exponentiation {
  /** Of the operator. */
  readonly offset: number;
  /** The source of base and exponent, if evaluating them a second time changes nothing. */
  readonly operands: readonly [string, string] | undefined;
}

interface Token {
  readonly text: string;
  readonly offset: number;
}

const GAP = /(?:\s+|\/\/.*|\/\*[\s\S]*?\*\/)+/y;
const STRING = /"(?:[^"\\\n]|\\[\s\S])*"|'(?:[^'\\\n]|\\[\s\S])*'/y;
const TEMPLATE_PART = /[`}](?:[^`\\$]|\\[\s\S]|\$(?!\{))*(?:`|\$\{)/y;
const PATTERN = /\/(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\/\w*/y;
const WORD = /(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:e[+-]?\d+)?\w*|[\p{ID_Continue}$#]+/iuy;
const PUNCTUATION = /\*\*=?|\+\+|--|\?\.(?!\d)|[=!<>]==?|[\s\S]/y;

const KEYWORD = /^(return|typeof|case|do|else|in|of|instanceof|void|delete|throw|new|yield|await)$/;
const PURE_CALLS = /\bMath\.(abs|ceil|floor|round|trunc|sign|min|max|imul|clz32|sqrt|fround)\(/g;
const SIDE_EFFECT = /[\w$)\].]\s*\(|\+\+|--|[^=!<>]=[^=]|<<=|>>=|`|\b(new|delete|yield|await)\b/;

/** All but those whose operands are literals with an exact result. */
export function findExponentiations(source: string): Exponentiation[] {
  if (!/[^/*]\*\*[^/*]/.test(source)) return [];
  const tokens = tokenize(source);
  const textOf = (from: number, to: number) => source.slice(tokens[from]?.offset, tokens[to]?.offset).trim();
  return tokens.flatMap(({ text, offset }, at): Exponentiation | [] => {
    if (text !== "**" && text !== "**=") return [];
    const end = text === "**" ? operandEnd(tokens, at + 1) : expressionEnd(tokens, at + 1);
    const operands = [textOf(operandStart(tokens, at - 1), at), textOf(at + 1, end)] as const;
    if (isExactPower(literalOf(operands[0]), literalOf(operands[1]))) return [];
    const isPure = !operands.some((operand) => SIDE_EFFECT.test(operand.replace(PURE_CALLS, "(")));
    return { offset, operands: isPure ? operands : undefined };
  });
}

function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  /** For each open brace, whether a template opened it. */
  const braces: boolean[] = [];
  let offset = 0;
  const take = (pattern: RegExp): string | undefined => {
    pattern.lastIndex = offset;
    return pattern.exec(source)?.[0];
  };
  for (offset += take(GAP)?.length ?? 0; offset < source.length; offset += take(GAP)?.length ?? 0) {
    const first = source[offset];
    const template = first === "`" || (first === "}" && braces.pop()) ? take(TEMPLATE_PART) : undefined;
    const pattern = first === "/" && !endsValue(tokens.at(-1)) ? take(PATTERN) : undefined;
    const text = template ?? pattern ?? take(STRING) ?? take(WORD) ?? take(PUNCTUATION)!;
    if (text === "{" || template?.endsWith("${")) braces.push(text !== "{");
    tokens.push({ text, offset });
    offset += text.length;
  }
  return tokens;
}

function endsValue(token: Token | undefined): boolean {
  return token !== undefined && /[\p{ID_Continue}$)\]"'`]$|^\d/u.test(token.text) && !KEYWORD.test(token.text);
}

function isDot(token: Token | undefined): boolean {
  return token?.text === "." || token?.text === "?.";
}

/** The bracket that belongs to the one at `from`. */
function partnerOf(tokens: readonly Token[], from: number, direction: 1 | -1): number {
  let depth = 0;
  for (let at = from; tokens[at]; at += direction) {
    if (/^[([]$/.test(tokens[at]!.text)) depth++;
    if (/^[)\]]$/.test(tokens[at]!.text)) depth--;
    if (depth === 0) return at;
  }
  return from;
}

/** The first token of a chain such as `a.b[c](d)` that ends at `last`. */
function operandStart(tokens: readonly Token[], last: number): number {
  for (let at = last; ; ) {
    const start = partnerOf(tokens, at, -1);
    if (isDot(tokens[start - 1])) at = start - 2;
    else if (start < at && endsValue(tokens[start - 1])) at = start - 1;
    else return start;
  }
}

/** The token after the exponent that begins at `first`. */
function operandEnd(tokens: readonly Token[], first: number): number {
  let at = first;
  while (/^([+\-~!]|\+\+|--)$/.test(tokens[at]?.text ?? "")) at++;
  for (;;) {
    at = partnerOf(tokens, at, 1) + 1;
    const next = tokens[at]?.text ?? "";
    if (next === "**") return operandEnd(tokens, at + 1);
    if (isDot(tokens[at])) at++;
    else if (next !== "(" && next !== "[") return next === "++" || next === "--" ? at + 1 : at;
  }
}

function expressionEnd(tokens: readonly Token[], first: number): number {
  let at = first;
  while (tokens[at] && !/^[;,)\]}]/.test(tokens[at]!.text)) at = partnerOf(tokens, at, 1) + 1;
  return at;
}

function literalOf(operand: string): number | bigint | undefined {
  const text = operand.replace(/^\((.*)\)$/, "$1").replaceAll("_", "");
  if (/^-?\d+n$/.test(text)) return BigInt(text.slice(0, -1));
  return /^-?[\d.]/.test(text) ? Number(text) : undefined;
}
