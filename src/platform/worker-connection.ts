// Opens a channel to a worker that has called `runRules`. A page fetches this only if it gives the option `worker`.

import { invalidOption, LockstrideError, messageOf } from "../base/errors.ts";
import { extrasOf, type Platform } from "../base/platform.ts";
import { VERSION } from "../base/version.ts";
import type { Rulebook } from "../game/rulebook.ts";
import { describe } from "../game/wording.ts";
import { RulesFingerprint } from "../lockstep/shared/rules-fingerprint.ts";
import type { WorkerExtras } from "../match/parts.ts";
import { type Answer, CONNECT, type Hello, READY, type WorkerChannel } from "../match/worker-protocol.ts";
import { WorkerReplica } from "../match/worker-replica.ts";
import type { RulesWorker } from "../options/options.ts";

/** Its script may still be on its way. */
const START_TIMEOUT_MS = 30_000;

/** A page's worker has the first two, one of Node's the next three, and both the last. */
interface AnyWorker extends RulesWorker {
  addEventListener?(name: string, listener: (event: unknown) => void): void;
  removeEventListener?(name: string, listener: (event: unknown) => void): void;
  on?(name: string, listener: (value: unknown) => void): void;
  off?(name: string, listener: (value: unknown) => void): void;
  unref?(): void;
  terminate?(): unknown;
}

export const withWorker: WorkerExtras["withWorker"] = async (platform, rules, options, open) => {
  const { workerErrors = [] } = extrasOf<{ workerErrors: unknown[] }>(platform);
  const given = options.worker!;
  const connection =
    typeof given === "function" ? new Connection(makeWorker(given), true) : new Connection(given, false);
  try {
    requireSameRules(await connection.open(platform, workerErrors, options.signal), rules);
    const makeReplica: WorkerExtras["makeReplica"] = (context) => new WorkerReplica(platform, context, connection);
    return await open({
      ...options,
      worker: undefined,
      platform: { ...platform, extras: { ...platform.extras, makeReplica } },
    });
  } catch (error) {
    connection.close();
    throw error;
  }
};

function makeWorker(make: () => RulesWorker): RulesWorker {
  const worker = make();
  if (typeof Object(worker).postMessage === "function") return worker;
  throw invalidOption(`The function given as worker must return a Worker, not ${describe(worker)}.`);
}

function requireSameRules({ library, rulesHash }: Hello, rules: Rulebook): void {
  if (library === VERSION && rulesHash === new RulesFingerprint(rules).rulesHash) return;
  throw invalidOption(
    `The worker runs another game or build than this ${rules.name} ${rules.version}. Give runRules the same one.`,
  );
}

class Connection implements WorkerChannel {
  private port: MessagePort | undefined;
  private readonly offered: MessagePort[] = [];
  private readonly closing = new AbortController();
  private death: string | undefined;
  private died: (cause: string) => void = () => {};

  constructor(
    private readonly worker: AnyWorker,
    private readonly endsWithMatch: boolean,
  ) {
    this.watch("error", (error) => this.die(causeOf(error)));
    this.watch("exit", (code) => this.die(`it exited with the code ${code}.`));
    // The match's channel keeps a process alive, and only for as long as the match lasts.
    worker.unref?.();
  }

  /** `errors` are those that the worker had while this code was being fetched. */
  open(platform: Platform, errors: readonly unknown[], signal: AbortSignal | undefined): Promise<Hello> {
    return new Promise((resolve, reject) => {
      const fix = "Its script must load, and call runRules from lockstride/worker.";
      this.died = (cause) => reject(new LockstrideError("game-error", `The worker did not start: ${cause} ${fix}`));
      const cancel = platform.setTimer(START_TIMEOUT_MS, () => this.die("it does not answer."));
      this.closing.signal.addEventListener("abort", cancel);
      const cancelled = (): void =>
        reject(new LockstrideError("aborted", "Joining was cancelled.", { cause: signal?.reason }));
      signal?.addEventListener("abort", cancelled, { signal: this.closing.signal });
      const offer = (): void => {
        if (this.port) return;
        const { port1, port2 } = new MessageChannel();
        this.offered.push(port1);
        port1.onmessage = ({ data: hello }: MessageEvent<Hello>) => {
          cancel();
          this.accept(port1, hello);
          resolve(hello);
        };
        this.worker.postMessage(CONNECT, [port2] as never);
      };
      // A page's worker misses what comes while its modules are loading.
      this.watch("message", (message) => (Object(message).data ?? message) === READY && offer());
      if (errors.length > 0) this.die(causeOf(errors[0]));
      else offer();
    });
  }

  post(request: Parameters<WorkerChannel["post"]>[0]): void {
    this.port?.postMessage(request);
  }

  listen(answered: (answer: Answer) => void, died: (cause: string) => void): void {
    this.port!.onmessage = ({ data }) => answered(data);
    this.died = died;
    if (this.death !== undefined) queueMicrotask(() => died(this.death!));
  }

  close(): void {
    if (this.closing.signal.aborted) return;
    this.post({ kind: "close" });
    this.closing.abort();
    for (const port of this.offered) port.close();
    if (this.endsWithMatch) this.worker.terminate?.();
  }

  private accept(port: MessagePort, { lock }: Hello): void {
    this.port = port;
    for (const other of this.offered) if (other !== port) other.close();
    // No event tells a page that its worker was terminated, but the worker's lock comes free.
    if (lock)
      navigator.locks.request(lock, { signal: this.closing.signal }, () => this.die("it was ended.")).catch(() => {});
  }

  private die(cause: string): void {
    if (this.closing.signal.aborted) return;
    this.death ??= cause;
    this.died(this.death);
  }

  private watch(name: string, listener: (value: unknown) => void): void {
    const { worker } = this;
    (worker.addEventListener ?? worker.on)?.call(worker, name, listener);
    this.closing.signal.addEventListener("abort", () =>
      (worker.removeEventListener ?? worker.off)?.call(worker, name, listener),
    );
  }
}

/** A script that cannot be fetched gives an event without a message. */
function causeOf(error: unknown): string {
  const message = error instanceof Error ? messageOf(error) : Object(error).message;
  return `${`${message ?? "its script could not be loaded"}`.replace(/\.$/, "")}.`;
}
