// Hashes a game's rules part by part, so that two builds can tell whether and where they differ.

import { checksumState } from "../state/checksum.ts";
import { type FieldSpec, isRecord, type ShapeSpec } from "./field-spec.ts";
import type { Rulebook } from "./rulebook.ts";

const MAX_SCENARIO_PARTS = 256;
const MAX_LABEL_LENGTH = 60;

export interface ScenarioPart {
  readonly label: string;
  readonly hash: number;
}

/**
 * What must be equal on all machines besides name and version, in parts, so that a refusal can name the one that differs.
 * The source of functions is left out: bundlers rewrite it.
 */
export function describeScenario(rulebook: Rulebook): ScenarioPart[] {
  // Replays and journals hold these hashes, so they stay as in version 1.
  const hashOf = (value: unknown): number => checksumState(value, rulebook.classes, { isVersion1: true }) >>> 0;
  const part = (label: string, value: unknown): ScenarioPart => {
    // Two long labels with the same beginning must stay distinct.
    const tail = label.length > MAX_LABEL_LENGTH ? `…${hashOf(label).toString(16)}` : "";
    return { label: label.slice(0, MAX_LABEL_LENGTH - tail.length) + tail, hash: hashOf(value) };
  };
  const { constants } = rulebook;
  const parts = [
    part("the tick rate", rulebook.tickRate),
    part("checksumEvery", rulebook.checksumEvery),
    part("the options", outlineShape(rulebook.options)),
    part("the profile", outlineShape(rulebook.profile)),
    ...(Object.keys(rulebook.input).length > 0 ? [part("the input", outlineShape(rulebook.input))] : []),
    ...(rulebook.deterministicGlobals ? [part("deterministicGlobals", true)] : []),
    part("the classes", [...rulebook.classNames]),
    ...rulebook.commands.map(({ name, admin, args }) => part(`command "${name}"`, [admin, outlineShape(args)])),
    ...(isRecord(constants)
      ? Object.keys(constants)
          .sort()
          .map((key) => part(`constants.${key}`, constants[key]))
      : [part("the constants", constants)]),
  ];
  if (parts.length > MAX_SCENARIO_PARTS) {
    const rest = parts.splice(MAX_SCENARIO_PARTS - 1);
    parts.push(part("further commands or constants", rest));
  }
  return parts;
}

/** In the order of the keys, which is the order on the wire. */
function outlineShape(shape: ShapeSpec): unknown[] {
  return Object.entries(shape).map(([key, field]) => [key, outline(field)]);
}

/** Built from fresh arrays, so that it makes no difference whether a game uses one field twice or two equal ones. */
function outline(field: FieldSpec): unknown[] {
  const head = [field.kind, JSON.stringify(field.fallback)];
  switch (field.kind) {
    case "int":
      return [...head, field.min, field.max];
    case "string":
    case "bytes":
      return [...head, field.maxLength];
    case "enum":
      return [...head, ...field.values];
    case "list":
      return [...head, field.maxLength, outline(field.element)];
    case "object":
      return [...head, outlineShape(field.shape)];
    case "optional":
      return [...head, outline(field.inner)];
    default:
      return head;
  }
}
