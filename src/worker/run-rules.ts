import { invalidOption, LockstrideError } from "../base/errors.ts";
import { VERSION } from "../base/version.ts";
import { rulebookOf } from "../game/rulebook.ts";
import type { AnyGame, StateOf } from "../game/types.ts";
import { checkKeys, describe } from "../game/wording.ts";
import { RulesFingerprint } from "../lockstep/shared/rules-fingerprint.ts";
import { CONNECT, type Hello, READY } from "../match/worker-protocol.ts";
import { ServedMatch, type View } from "./served-match.ts";

/** What `runRules` takes. */
export interface RunRulesOptions<G extends AnyGame> {
  /**
   * Returns what the page gets as `match.view` after each tick. It must not change the state. Typed arrays that it makes
   * are handed over without another copy. `seat` is `null` for a spectator. Default: the whole state.
   */
  view?: ((state: StateOf<G>, seat: number | null) => unknown) | undefined;
}

/** The worker's end of the line to its page. */
export interface Parent {
  postMessage(message: unknown): void;
  addEventListener(name: "message", listener: (event: MessageEvent) => void): void;
}

/**
 * In a worker's script: runs the rules of each match that is given this worker, in `host` or `join`.
 *
 * @example
 * runRules(game, { view: (state) => ({ positions: state.positions.slice() }) });
 */
export function runRules<G extends AnyGame>(game: G, options: RunRulesOptions<G> = {}): void {
  const parent =
    "WorkerGlobalScope" in globalThis
      ? globalThis
      : globalThis.process?.getBuiltinModule?.("node:worker_threads").parentPort;
  if (parent) serveRules(parent as Parent, game, options);
  else
    throw new LockstrideError(
      "not-allowed",
      "runRules belongs in a worker's script. On the page, give that worker to host or join, as the option worker.",
    );
}

export function serveRules<G extends AnyGame>(parent: Parent, game: G, options: RunRulesOptions<G>): void {
  const rules = rulebookOf(game);
  checkKeys(options, ["view"], "The second argument of runRules");
  const { view = (state) => state } = options;
  if (typeof view !== "function") throw invalidOption(`view must be a function, not ${describe(view)}.`);
  const { rulesHash } = new RulesFingerprint(rules);
  const globals =
    rules.deterministicGlobals && import("../platform/globals.ts").then(({ loadGlobals }) => loadGlobals());
  const starting = Promise.all([holdLock(), globals]);

  parent.addEventListener("message", async ({ data, ports: [port] }) => {
    if (data !== CONNECT || !port) return;
    const [lock] = await starting;
    const match = new ServedMatch(rules, view as View, port);
    port.onmessage = ({ data: request }) => match.serve(request);
    port.postMessage({ library: VERSION, rulesHash, lock } satisfies Hello);
  });
  parent.postMessage(READY);
}

/** Resolves to the name of a lock that comes free when the worker ends. Only a secure page has locks. */
function holdLock(): Promise<string | undefined> {
  return new Promise((resolve) => {
    if (!("WorkerGlobalScope" in globalThis && navigator.locks)) return resolve(undefined);
    const name = `lockstride-worker-${crypto.randomUUID()}`;
    const hold = (): Promise<never> => new Promise(() => resolve(name));
    navigator.locks.request(name, hold).catch(() => resolve(undefined));
  });
}
