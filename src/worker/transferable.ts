import { isObject } from "../state/contents.ts";

/** The buffers in a view that can be handed to the page. To hand over one that the game holds would empty it here. */
export function transferableIn(views: unknown, game: unknown): ArrayBuffer[] {
  const buffers = buffersIn(views);
  if (buffers.size > 0) for (const held of buffersIn(game)) buffers.delete(held);
  return [...buffers];
}

function buffersIn(root: unknown): Set<ArrayBuffer> {
  const buffers = new Set<ArrayBuffer>();
  const objects = new Set<object>();
  const visit = (value: unknown): void => {
    if (!isObject(value)) return;
    const buffer = ArrayBuffer.isView(value) ? value.buffer : value;
    if (buffer instanceof ArrayBuffer) buffers.add(buffer);
    else if (buffer === value) objects.add(value);
  };
  visit(root);
  for (const object of objects) {
    if (object instanceof Map) for (const key of object.keys()) visit(key);
    const isList = Array.isArray(object) || object instanceof Map || object instanceof Set;
    for (const value of isList ? object.values() : Object.values(object)) visit(value);
  }
  return buffers;
}
