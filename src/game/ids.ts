import type { Refusal } from "../base/rules.ts";
import { type FieldSpec, ownValue, type ShapeSpec } from "./field-spec.ts";

/** What the checks of ids need to know at the moment a command runs. */
export interface IdWorld {
  readonly sender: number;
  isHeld(seat: number): boolean;
  ownerOf(id: number): unknown;
}

const FAILED = Symbol("failed");

/**
 * Refuses ids that name nothing, or an object that is not the sender's.
 * A failing id takes the nearest list element around it out of that list; with no list around it,
 * or when the list is left empty, the failure passes outward, and at the top refuses the command.
 */
export function filterIds(
  shape: ShapeSpec,
  args: Record<string, unknown>,
  world: IdWorld,
): { args: Record<string, unknown> } | Refusal {
  let refusal: Refusal | undefined;

  function fail(rule: "C2" | "C3", reason: string): typeof FAILED {
    refusal = { rule, reason };
    return FAILED;
  }

  function filterIdsOf(field: FieldSpec, value: unknown): unknown {
    switch (field.kind) {
      case "player":
        return world.isHeld(value as number) ? value : fail("C2", `nobody holds seat ${value}`);
      case "entity":
        return world.ownerOf(value as number) !== undefined ? value : fail("C2", `object ${value} does not exist`);
      case "owned": {
        const owner = world.ownerOf(value as number);
        if (owner === world.sender) return value;
        return fail("C3", `object ${value} ${owner === undefined ? "does not exist" : "is not owned by the sender"}`);
      }
      case "optional":
        return value === undefined ? value : filterIdsOf(field.inner, value);
      case "list": {
        const items = value as unknown[];
        const kept = items.map((item) => filterIdsOf(field.element, item)).filter((item) => item !== FAILED);
        return kept.length === 0 && items.length > 0 ? FAILED : kept;
      }
      case "object": {
        const members: Record<string, unknown> = {};
        for (const key of Object.keys(field.shape)) {
          const member = filterIdsOf(field.shape[key]!, ownValue(value as object, key));
          if (member === FAILED) return FAILED;
          if (member !== undefined) members[key] = member;
        }
        return members;
      }
      default:
        return value;
    }
  }

  const screened = filterIdsOf({ kind: "object", shape }, args);
  return screened === FAILED ? refusal! : { args: screened as Record<string, unknown> };
}
