// Source lines come from stack traces as text, because that is where engines and tools apply source maps.

const STACK_DEPTH = 30;
/** `at name (place)` or `at place` in V8, `name@place` elsewhere. */
const FRAME = /^(?:\s+at (?:.*? \()?|[^\s@]*@)(.+?):(\d+):(\d+)\)?$/;
const DEPENDENCY = /^node:|[\\/]node_modules[\\/]/;
/** Evaluated code has no file, and `deterministicGlobals` puts a proxy's trap between the rules and `new Date`. */
const SKIPPED_FRAME = /eval at |^\s+at Object\.construct /;
const PACKAGE = /.*[\\/]node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+)/;

export interface CallSite {
  /** The innermost line of the game's own code. */
  readonly source: string | undefined;
  /** The call came by way of a package, Node itself or WebAssembly. */
  readonly isIndirect: boolean;
  /** The package that made the call. */
  readonly packageName: string | undefined;
}

/** Where the running function `callee` was called from. */
export function callerOf(callee: (...args: never[]) => unknown): CallSite {
  const holder = { stack: "" };
  const depth = Error.stackTraceLimit;
  Error.stackTraceLimit = STACK_DEPTH;
  try {
    Error.captureStackTrace?.(holder, callee);
    return siteIn(holder.stack);
  } finally {
    Error.stackTraceLimit = depth;
  }
}

/** Where the error at the root of a chain of causes was thrown. */
export function originOf(error: unknown): string | undefined {
  const chain = new Set<Error>();
  for (let at = error; at instanceof Error && !chain.has(at); at = at.cause) chain.add(at);
  return siteIn([...chain].at(-1)?.stack ?? "").source;
}

function siteIn(stack: string): CallSite {
  const places = stack.split("\n").flatMap((line) => {
    const frame = SKIPPED_FRAME.test(line) ? null : FRAME.exec(line);
    return frame && frame[1] !== "<anonymous>" ? `${pathOf(frame[1]!)}:${frame[2]}:${frame[3]}` : [];
  });
  const own = places.findIndex((place) => !DEPENDENCY.test(place));
  const isIndirect = own > 0 || /wasm-function\[/.test(stack);
  const packageName = places[0]?.match(PACKAGE)?.[1]?.replace("\\", "/");
  return { source: places[own] ?? places[0], isIndirect, packageName };
}

/** Without the query by which a loader tells its copies apart. */
function pathOf(place: string): string {
  const plain = place.replace(/\?.*$/, "");
  return plain.startsWith("file://") ? decodeURIComponent(plain.replace(/^file:\/\/(\/(?=\w:))?/, "")) : plain;
}
