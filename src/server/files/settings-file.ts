// Factorio's server-settings.json.

import { LockstrideError } from "../../base/errors.ts";
import { likelySpelling } from "../../game/wording.ts";
import { MAX_DESCRIPTION_LENGTH, MAX_TAG_LENGTH, MAX_TAGS, MAX_TITLE_LENGTH } from "../../wire/coordinator.ts";
import { MAX_PLAYERS } from "../../wire/limits.ts";
import { MAX_AUTOSAVE_SLOTS, MAX_MINUTES } from "../options.ts";
import { JsonFile, type Node, readBytes } from "./json-file.ts";

const MAX_SECRET_LENGTH = 1000;
const MAX_LATENCY_TICKS = 250;
const MAX_FACTORIO_NUMBER = 2 ** 32 - 1;

interface Field {
  readonly file: JsonFile;
  readonly node: Node;
  readonly key: string;
  notice(text: string): void;
}

const flag = ({ file, node, key }: Field): boolean => file.boolean(node, key);
const minutes = ({ file, node, key }: Field): number => file.number(node, key, { max: MAX_MINUTES, isWhole: false });

/** A limit that is fine there and too high here is lowered, so that the file loads unchanged. */
function capped(max: number): (field: Field) => number {
  return (field) => {
    const value = field.file.number(field.node, field.key, { max: MAX_FACTORIO_NUMBER, isWhole: true });
    if (value > max) field.notice(`${field.key} is lowered to ${max}, the most that it can be here.`);
    return Math.min(value, max);
  };
}

function shown(maxLength: number): (field: Field) => string {
  return ({ file, node, key, notice }) => {
    const text = file.string(node, key);
    if (text.length > maxLength) notice(`${key} is cut to ${maxLength} characters.`);
    return text.slice(0, maxLength);
  };
}

function secret({ file, node, key }: Field): string {
  const text = file.string(node, key);
  if (text.length > MAX_SECRET_LENGTH) throw file.fault(node, `${key} is longer than ${MAX_SECRET_LENGTH} characters`);
  return text;
}

function tags(field: Field): string[] {
  const { file, node } = field;
  if (node.type === "null") return [];
  if (node.type !== "array") throw file.fault(node, 'tags must be a list, such as ["co-op", "casual"]');
  const all = node.children!.map((tag) => shown(MAX_TAG_LENGTH)({ ...field, node: tag, key: "a tag" })).filter(Boolean);
  if (all.length > MAX_TAGS) field.notice(`only the first ${MAX_TAGS} tags are used.`);
  return all.slice(0, MAX_TAGS);
}

const READERS = {
  name: shown(MAX_TITLE_LENGTH),
  description: shown(MAX_DESCRIPTION_LENGTH),
  tags,
  max_players: capped(MAX_PLAYERS),
  "visibility.public": flag,
  "visibility.lan": flag,
  username: secret,
  password: secret,
  token: secret,
  game_password: secret,
  require_user_verification: flag,
  max_upload_in_kilobytes_per_second: capped(2 ** 24),
  max_upload_slots: capped(MAX_PLAYERS),
  minimum_latency_in_ticks: capped(MAX_LATENCY_TICKS),
  ignore_player_limit_for_returning_players: flag,
  autosave_interval: minutes,
  autosave_slots: capped(MAX_AUTOSAVE_SLOTS),
  afk_autokick_interval: minutes,
  auto_pause: flag,
  auto_pause_when_players_connect: flag,
  only_admins_can_pause_the_game: flag,
};

type Key = keyof typeof READERS;
export type Settings = { readonly [K in Key]?: ReturnType<(typeof READERS)[K]> };

const MEANINGLESS =
  /^(allow_commands|max_heartbeats_per_second|autosave_only_on_server|non_blocking_saving|visibility\.steam|\w+_segment_size\w*)$/;
/** To start without one of these, because it is misspelt, would let in people whom the operator meant to keep out. */
const ACCESS_KEYS: readonly string[] = ["game_password", "require_user_verification", "visibility", "visibility.lan"];

export interface SettingsFile {
  readonly path: string;
  readonly settings: Settings;
  /** What the operator should hear at the start. */
  readonly notices: readonly string[];
  /** The file and line of a setting, to begin a message with. */
  place(key: Key): string;
}

export function readSettingsFile(path: string): SettingsFile {
  const bytes = readBytes(path);
  if (!bytes) throw new LockstrideError("bad-file", `There is no settings file at ${path}. Check the path.`);
  const file = new JsonFile(path, bytes);
  const fields = fieldsOf(file);
  const settings: Record<string, unknown> = {};
  const notices: string[] = [];
  const meaningless: string[] = [];
  for (const [key, node] of fields) {
    const notice = (text: string): void => void notices.push(`${file.place(node)}: ${text}`);
    if (Object.hasOwn(READERS, key)) settings[key] = READERS[key as Key]({ file, node, key, notice });
    else if (MEANINGLESS.test(key)) meaningless.push(key);
    else {
      const likely = likelyKey(key);
      const unknown = `there is no setting ${JSON.stringify(key.slice(0, 100))}`;
      if (likely && ACCESS_KEYS.includes(likely) && !fields.has(likely)) {
        throw file.fault(node, `${unknown}. Did you mean "${likely}"?`);
      }
      const advice = key === "admins" ? " Admins go into server-adminlist.json." : "";
      notice(`${unknown}, so it is ignored.${likely ? ` Did you mean "${likely}"?` : advice}`);
    }
  }
  if (meaningless.length > 0) {
    notices.push(`${path}: these settings have no meaning here, and are ignored: ${meaningless.join(", ")}.`);
  }
  return { path, settings, notices, place: (key) => (fields.has(key) ? file.place(fields.get(key)!) : path) };
}

/** With those inside `visibility` under their dotted names. */
function fieldsOf(file: JsonFile): Map<string, Node> {
  if (file.root?.type !== "object") {
    throw file.fault(file.root ?? { offset: 0 }, 'the settings must be an object, such as { "name": "My server" }');
  }
  const fields = file.fields(file.root);
  // Its name in older files. To ignore it would let in players without accounts.
  const verification = fields.get("verify_user_identity");
  if (verification && !fields.has("require_user_verification")) {
    fields.delete("verify_user_identity");
    fields.set("require_user_verification", verification);
  }
  const visibility = fields.get("visibility");
  if (!visibility) return fields;
  fields.delete("visibility");
  for (const [inner, node] of visibilityFields(file, visibility)) {
    const key = `visibility.${inner}`;
    if (fields.has(key)) throw file.fault(fields.get(key)!, `${key} is also inside visibility. Remove one`);
    fields.set(key, node);
  }
  return fields;
}

/** Older files have one word. */
function visibilityFields(file: JsonFile, node: Node): Iterable<[string, Node]> {
  if (node.type === "object") return file.fields(node);
  const word = String(node.value).trim().toLowerCase();
  if (!["public", "lan", "hidden"].includes(word)) {
    throw file.fault(node, 'visibility must be an object, such as { "public": false, "lan": true }');
  }
  return ["public", "lan"].map((inner) => [inner, { ...node, value: inner === word }]);
}

function likelyKey(wrong: string): Key | "visibility" | undefined {
  const keys = [...Object.keys(READERS), "visibility"] as (Key | "visibility")[];
  const spelling = wrong.trim().replace(/(?<=[a-z])(?=[A-Z])|[- ]/g, "_");
  const isShortFor = (key: string) => key === `visibility.${wrong}` || (wrong.length > 6 && key.startsWith(wrong));
  return likelySpelling(spelling, keys) ?? keys.find(isShortFor);
}
