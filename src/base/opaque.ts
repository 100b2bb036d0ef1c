/**
 * Gives an object a tag of its own, by which Vue and its kin know not to wrap it in a reactive proxy. Through one,
 * private fields cannot be read, and every read of the state would be tracked.
 */
export function opaque<T extends object>(object: T, tag: string): T {
  return Object.defineProperty(object, Symbol.toStringTag, { value: tag });
}
