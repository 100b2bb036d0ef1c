// Estimates where most of an oversized state lies, so that its refusal has a path.
import type { ClassRegistry } from "./classes.ts";
import { isObject } from "./contents.ts";
import { fieldStep, type Path } from "./format.ts";

const MAX_BULK_DEPTH = 4;
const SAMPLED_ITEMS = 32;

/** Follows fields for as long as one of them holds most of what is there. */
export function bulkOf(state: unknown, root: Path, classes: ClassRegistry): Path {
  let path = root;
  const passed = new Set<unknown>();
  for (let at = state; isObject(at) && classes.typeOf(at)?.kind === "object" && passed.size < MAX_BULK_DEPTH; ) {
    passed.add(at);
    const sizes = Object.entries(at).map(([key, value]) => ({ key, value, size: roughSize(value, new Set(passed)) }));
    const total = sizes.reduce((sum, { size }) => sum + size, 0);
    const most = sizes.find(({ size }) => size > total / 2);
    if (!most) break;
    path = { parent: path, step: fieldStep(most.key) };
    at = most.value;
  }
  return path;
}

/** In bytes, more or less, and only a few levels deep: this runs on a state that is too large to walk again. */
function roughSize(value: unknown, passed: Set<unknown>, depth = MAX_BULK_DEPTH): number {
  if (!isObject(value)) return typeof value === "string" ? value.length : 1;
  if (passed.has(value)) return 1;
  passed.add(value);
  if (ArrayBuffer.isView(value)) return roughSize(value.buffer, passed);
  if (value instanceof ArrayBuffer) return value.byteLength;
  if (value instanceof Map || value instanceof Set) return value.size;
  const items = Array.isArray(value) ? value : Object.values(value);
  const sample = depth > 0 ? items.slice(0, SAMPLED_ITEMS) : [];
  const sampleSize = sample.reduce((sum: number, item) => sum + roughSize(item, passed, depth - 1), 1);
  return (sampleSize * items.length) / (sample.length || 1);
}
