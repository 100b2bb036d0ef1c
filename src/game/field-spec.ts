/** What a field is at run time. It is plain data, because a game module may load its own copy of the library. */
export type FieldSpec = { readonly fallback?: unknown } & (
  | { readonly kind: "int"; readonly min: number; readonly max: number }
  | { readonly kind: "float" | "bool" }
  | { readonly kind: IdKind }
  | { readonly kind: "string" | "bytes"; readonly maxLength: number }
  | { readonly kind: "enum"; readonly values: readonly (string | number)[] }
  | { readonly kind: "list"; readonly element: FieldSpec; readonly maxLength: number }
  | { readonly kind: "object"; readonly shape: ShapeSpec }
  | { readonly kind: "optional"; readonly inner: FieldSpec }
);

export type ShapeSpec = { readonly [key: string]: FieldSpec };
export type ListSpec = Extract<FieldSpec, { kind: "list" }>;
export type IdKind = "player" | "entity" | "owned";

export const ID_KINDS: readonly IdKind[] = ["player", "entity", "owned"];
const KINDS = new Set(["int", "float", "bool", "string", "bytes", "enum", "list", "object", "optional", ...ID_KINDS]);

export function isField(value: unknown): value is FieldSpec {
  return KINDS.has((value as FieldSpec | null | undefined)?.kind ?? "");
}

export function isId(field: FieldSpec): boolean {
  return field.kind === "player" || field.kind === "entity" || field.kind === "owned";
}

/** Whether the field, or one inside it, is an id of one of these kinds. */
export function holdsId(field: FieldSpec, kinds: readonly string[]): boolean {
  if (field.kind === "list") return holdsId(field.element, kinds);
  if (field.kind === "optional") return holdsId(field.inner, kinds);
  if (field.kind === "object") return Object.values(field.shape).some((member) => holdsId(member, kinds));
  return kinds.includes(field.kind);
}

/** An object with named members: not an array, a `Map`, a promise or a typed array. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === "[object Object]";
}

/** Ignores what is inherited, so that a field may be called `constructor`. */
export function ownValue(record: object, key: string): unknown {
  return Object.hasOwn(record, key) ? (record as Record<string, unknown>)[key] : undefined;
}
