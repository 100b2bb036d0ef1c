// One line of JSON with a hash of the rest in it. A check of its shape would pass a changed digit, and so another winner.

import { createHash } from "node:crypto";
import { parseJson } from "../base/text.ts";

const FORMAT_VERSION = 1;

export function checkedJson(value: object): string {
  const fields = { format: FORMAT_VERSION, ...value };
  return JSON.stringify({ ...fields, check: hashOf(fields) });
}

/** Nothing if the text is damaged, or from a newer version. */
export function readCheckedJson<Value extends object>(text: string): Value | undefined {
  const { check, ...fields } = Object(parseJson(text));
  const { format, ...value } = fields;
  return format === FORMAT_VERSION && check === hashOf(fields) ? value : undefined;
}

function hashOf(fields: object): string {
  return createHash("sha256").update(JSON.stringify(fields)).digest("hex").slice(0, 16);
}
