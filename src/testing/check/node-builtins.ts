/** One of Node's own modules, where there is a Node. An import would keep this package out of browsers. */
export function nodeBuiltin<Module>(name: string): Module | undefined {
  try {
    return globalThis.process?.getBuiltinModule?.(name) as Module | undefined;
  } catch {
    // Node can be built without its inspector or its cryptography.
    return undefined;
  }
}
