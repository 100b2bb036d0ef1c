// The game's own admin commands, typed as `/spawn tank 3`, `/spawn count=3 kind=tank` or `/spawn {"kind": "tank"}`.

import type { FieldSpec, ShapeSpec } from "../game/field-spec.ts";
import type { Rulebook } from "../game/rulebook.ts";
import { checkValues } from "../game/values.ts";
import { describe } from "../game/wording.ts";
import { MAX_COMMAND_BYTES } from "../wire/limits.ts";
import { type ConsoleCommand, order, type Request, refusal } from "./request.ts";
import { misuse, readFlag } from "./words.ts";

export function gameCommandsOf({ commands }: Rulebook): [string, ConsoleCommand][] {
  return commands.flatMap(({ name, admin, args }, index): [string, ConsoleCommand][] => {
    if (!admin) return [];
    const shape = args as ShapeSpec;
    function run(request: Request): Promise<string> {
      const { master, member } = request;
      const values = checkValues(args, readArguments(request, shape), `The command "${name}"`, "invalid-command");
      const command = master.codec.encode({ kind: "game", index, args: values });
      if (command.length > MAX_COMMAND_BYTES) throw misuse("The command is too long.");
      return order(request, { kind: "adminCommand", seat: master.chat.seatOf(member)?.seat, command }, "Done.");
    }
    const usage = Object.entries(shape).map(([key, field]) => (field.kind === "optional" ? `[${key}]` : key));
    return [
      [name, { usage: usage.join(" ").toUpperCase(), help: "One of the game's own commands", access: "admins", run }],
    ];
  });
}

function readArguments(request: Request, shape: ShapeSpec): unknown {
  const { words } = request;
  const keys = Object.keys(shape);
  const isWholeJson = words.unread.startsWith("{") && unwrapped(shape[keys[0]!])?.kind !== "object";
  if (isWholeJson) return readJson(words.rest());
  const values = new Map<string, unknown>();
  while (words.unread !== "") {
    const named = keys.find((key) => words.unread.startsWith(`${key}=`));
    const key = named ?? keys.find((other) => !values.has(other));
    if (key === undefined) words.end();
    if (named) words.unread = words.unread.slice(named.length + 1);
    const field = unwrapped(shape[key!])!;
    const takesRest = !named && key === keys.at(-1) && ["string", "list", "object"].includes(field.kind);
    values.set(key!, readValue(request, field, takesRest ? words.rest() : (words.next() ?? "")));
  }
  return Object.fromEntries(values);
}

function unwrapped(field: FieldSpec | undefined): FieldSpec | undefined {
  return field?.kind === "optional" ? unwrapped(field.inner) : field;
}

/** What does not look like its field is passed on as text, for the field's own check to refuse by name. */
function readValue(request: Request, field: FieldSpec, text: string): unknown {
  switch (field.kind) {
    case "string":
      return text;
    case "bool":
      return readFlag(text);
    case "enum":
      return field.values.find((value) => String(value) === text) ?? text;
    case "bytes":
      throw refusal("This command takes bytes, which cannot be typed.");
    case "object":
      return readJson(text);
    case "list":
      if (text.startsWith("[")) return readJson(text);
      return text.split(/[,\s]+/).map((part) => readValue(request, unwrapped(field.element)!, part));
    case "player":
      return /^#?\d+$/.test(text)
        ? Number(text.replace("#", ""))
        : (request.master.timeline.session.roster.heldByName(text)?.seat ?? text);
    default:
      return /^[-+]?\d*\.?\d+(e[-+]?\d+)?$/i.test(text) ? Number(text) : text;
  }
}

function readJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw misuse(`${describe(text)} is not JSON.`);
  }
}
