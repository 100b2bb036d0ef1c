// Form controls for a game's options and profiles.

import { html, nothing } from "lit-html";
import { type FieldSpec, ownValue, type ShapeSpec } from "../../game/field-spec.ts";
import type { AnyGame } from "../../game/types.ts";
import { defaultValues } from "../../game/values.ts";
import { texts } from "../texts.ts";
import { steady } from "./steady.ts";
import { inputOf, isolated } from "./widgets.ts";

/** Whole numbers with no more choices than this are picked from a list. */
const MAX_LISTED_CHOICES = 16;
const EDITABLE = ["int", "float", "bool", "string", "enum"];

type Values = Record<string, unknown>;
type Change<Value> = (value: Value) => void;

/** Those of the game's options, or of its profile's fields, that get a control. */
export function editableShape(game: AnyGame | null | undefined, key: "options" | "profile"): ShapeSpec {
  const shape = (game as Partial<Record<typeof key, ShapeSpec>> | null)?.[key] ?? {};
  return Object.fromEntries(Object.entries(shape).filter(([, field]) => isEditable(field)));
}

export function hasFields(shape: ShapeSpec): boolean {
  return Object.keys(shape).length > 0;
}

function isEditable(field: FieldSpec): boolean {
  if (field.kind === "optional") return isEditable(field.inner);
  return field.kind === "object" ? Object.values(field.shape).some(isEditable) : EDITABLE.includes(field.kind);
}

/** A control for each field. `change` gets the changed member alone. */
export function controls(shape: ShapeSpec, values: object, change: Change<Values>, prefix = ""): unknown {
  const rows = Object.entries(shape).map(([key, field]) => {
    return control(field, prefix + key, ownValue(values, key), (value) => change({ [key]: value }));
  });
  return html`<div class="fields">${rows}</div>`;
}

/** The choices in a line, such as "Team 2 · Red". */
export function summaryOf(shape: ShapeSpec, values: object, prefix = ""): string {
  const parts = Object.entries(shape).map(([key, outer]) => {
    const [path, value] = [prefix + key, ownValue(values, key)];
    const field = outer.kind === "optional" ? outer.inner : outer;
    if (value === undefined || value === false || !isEditable(field)) return "";
    if (field.kind === "object") return summaryOf(field.shape, value as object, `${path}.`);
    if (value === true) return texts.field(path);
    if (field.kind === "string") return value && isolated(value as string);
    return texts.fieldValue(texts.field(path), texts.choice(path, value as number));
  });
  return parts.filter(Boolean).join(" · ");
}

function control(field: FieldSpec, path: string, value: unknown, change: Change<unknown>): unknown {
  const label = texts.field(path);
  switch (field.kind) {
    case "bool":
      return toggle(label, value === true, change);
    case "optional": {
      const first = () => defaultValues({ inner: field.inner }).inner;
      const inner = value === undefined ? nothing : control(field.inner, path, value, change);
      // Leaving out a field that has a default only brings the default back.
      if (field.fallback !== undefined || !isEditable(field)) return inner;
      return [toggle(texts.setField(label), value !== undefined, (isOn) => change(isOn ? first() : undefined)), inner];
    }
    case "object": {
      const merge = (member: Values) => change({ ...(value as object), ...member });
      return html`<fieldset class="group">
        <legend>${label}</legend>${controls(field.shape, value as object, merge, `${path}.`)}
      </fieldset>`;
    }
    case "enum":
      return list(path, field.values, value, change);
    case "string":
      return html`<label>${label}<input maxlength=${field.maxLength} .value=${steady(value)}
        @change=${(event: Event) => change(inputOf(event).value)} /></label>`;
    case "int": {
      const { min, max } = field;
      if (max - min >= MAX_LISTED_CHOICES) return number(label, value, change, field);
      const choices = Array.from({ length: max - min + 1 }, (_, index) => min + index);
      return list(path, choices, value, change);
    }
    case "float":
      return number(label, value, change);
    default:
      return nothing;
  }
}

export function toggle(label: string, isOn: boolean, change: Change<boolean>): unknown {
  return html`<label class="check"><input type="checkbox" .checked=${steady(isOn)}
    @change=${(event: Event) => change(inputOf(event).checked)} />${label}</label>`;
}

function list(path: string, choices: readonly (string | number)[], value: unknown, change: Change<unknown>): unknown {
  const pick = (event: Event) => change(choices[(event.target as HTMLSelectElement).selectedIndex]);
  return html`<label>${texts.field(path)}<select @change=${pick}>
    ${choices.map((choice) => html`<option .selected=${steady(choice === value)}>${texts.choice(path, choice)}</option>`)}
  </select></label>`;
}

function number(label: string, value: unknown, change: Change<number>, range?: { min: number; max: number }): unknown {
  const enter = (event: Event) => inputOf(event).reportValidity() && change(inputOf(event).valueAsNumber);
  return html`<label>${label}<input type="number" required min=${range?.min ?? nothing} max=${range?.max ?? nothing}
    step=${range ? 1 : "any"} .value=${steady(String(value))} @change=${enter} /></label>`;
}
