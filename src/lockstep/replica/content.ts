// A match's content files, as saves, replays and journals hold them.

import { t } from "../../game/fields.ts";
import { bulk } from "../../wire/common-fields.ts";
import { MAX_CONTENT_FILES, MAX_CONTENT_NAME_LENGTH } from "../../wire/limits.ts";
import { decodeVersioned, encodeVersioned } from "../session/format.ts";

export type Content = Readonly<Record<string, Uint8Array>>;

const VERSION = 1;
const SHAPE = { files: t.list(t.object({ name: t.string(MAX_CONTENT_NAME_LENGTH), bytes: bulk }), MAX_CONTENT_FILES) };

export function encodeContent(content: Content): Uint8Array {
  const names = Object.keys(content).sort();
  return encodeVersioned(SHAPE, VERSION, { files: names.map((name) => ({ name, bytes: content[name]! })) });
}

export function decodeContent(bytes: Uint8Array): Content {
  const { fields } = decodeVersioned(() => SHAPE, VERSION, bytes);
  return Object.fromEntries(fields.files.map((file) => [file.name, file.bytes]));
}
