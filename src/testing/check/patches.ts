// Puts a stand-in in the place of each hazard. Without an interceptor a stand-in is the original, so one that a
// module has kept, as in `const { sin } = Math`, does no harm afterwards.

import { type Hazard, LOCAL_DATE, listHazards, POWER } from "./hazards.ts";
import { nodeBuiltin } from "./node-builtins.ts";

type Callable = (...args: unknown[]) => unknown;

export interface Call {
  readonly hazard: Hazard;
  readonly args: unknown[];
  /** The function that the game's code called, for finding that code on the stack. */
  readonly callee: (...args: never[]) => unknown;
  /** Calls the original. */
  proceed(): unknown;
}

type Interceptor = (call: Call) => unknown;

let interceptor: Interceptor | undefined;
const wrappers = new WeakMap<Callable, [Hazard, original: Callable]>();

/** Returns the interceptor that it replaces. */
export function intercept(next: Interceptor | undefined): Interceptor | undefined {
  const previous = interceptor;
  interceptor = next;
  return previous;
}

/** Returns a function that puts everything back. */
export function patchGlobals(): () => void {
  const undo: (() => void)[] = [];
  for (const hazard of listHazards()) {
    const { holder, key } = hazard;
    const own = Object.getOwnPropertyDescriptor(holder, key);
    // Intl hands out bound functions through getters.
    const replacement: PropertyDescriptor = own?.get
      ? {
          get() {
            return wrapperFor(hazard, own.get!.call(this));
          },
        }
      : { value: wrapperFor(hazard, Reflect.get(holder, key)), ...(own ? {} : { configurable: true, writable: true }) };
    if (!Reflect.defineProperty(holder, key, replacement)) continue;
    undo.push(() => (own ? Reflect.defineProperty(holder, key, own) : Reflect.deleteProperty(holder, key)));
  }
  const updateImports = () => nodeBuiltin<{ syncBuiltinESMExports(): void }>("module")?.syncBuiltinESMExports();
  updateImports();
  return () => {
    interceptor = undefined;
    for (const step of undo.reverse()) step();
    updateImports();
  };
}

/** `outer` is the sort that the game handed this function to, and whose line is the one to name. */
function wrapperFor(hazard: Hazard, original: Callable, outer?: Call["callee"]): Callable {
  const isPower = hazard.name === POWER.name;
  function apply(_: Callable, receiver: unknown, args: unknown[]): unknown {
    // The command line compiles `**` to Math.pow, which takes no bigints.
    if (isPower && typeof args[0] === "bigint") return args[0] ** (args[1] as bigint);
    if (!interceptor || hazard.isSafe?.(args, false)) return Reflect.apply(original, receiver, args);
    const comparator = hazard.kind === "sort" && wrappers.get(args[0] as Callable);
    if (comparator) args[0] = wrapperFor(...comparator, apply);
    const proceed = () => Reflect.apply(original, receiver, args);
    return interceptor({ hazard, args, callee: outer ?? apply, proceed });
  }
  function construct(_: Callable, args: unknown[], target: Callable): object {
    const proceed = () => Reflect.construct(original, args, target);
    if (!interceptor || hazard.isSafe?.(args, true)) return proceed();
    const isLocal = hazard.kind === "clock" && args.length > 1;
    return interceptor({ hazard: isLocal ? LOCAL_DATE : hazard, args, callee: construct, proceed }) as object;
  }
  const proxy = new Proxy(original, { apply, construct });
  wrappers.set(proxy, [hazard, original]);
  return proxy;
}
