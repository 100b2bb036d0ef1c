// Calls an object's methods in another process, over Node's own channel to a child.
import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";

export type Calls<Api> = {
  [Name in keyof Api]: Api[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Awaited<Result>>
    : never;
};

export type Remote<Api> = Calls<Api> & { readonly child: ChildProcess; readonly exited: Promise<number | null> };

interface Reply {
  readonly id: number;
  readonly value?: unknown;
  readonly error?: { readonly message: string; readonly code?: string };
}

/** Milliseconds on a clock that all processes of this machine share. */
export const now = (): number => Number(process.hrtime.bigint()) / 1e6;

export function expose(api: object): void {
  process.on("message", async ({ id, name, args }: { id: number; name: string; args: unknown[] }) => {
    try {
      process.send!({ id, value: await Reflect.get(api, name).apply(api, args) } satisfies Reply);
    } catch (error) {
      const { message, code } = error as NonNullable<Reply["error"]>;
      process.send!({ id, error: { message, code } } satisfies Reply);
    }
  });
}

export function spawn<Api>(path: string, args: string[]): Remote<Api> {
  const child = fork(path, args, { execArgv: [], serialization: "advanced" });
  const exited = once(child, "exit").then(([code]) => code as number | null);
  const waiting = new Map<number, (reply: Reply) => void>();
  let nextId = 0;
  child.on("message", (reply: Reply) => waiting.get(reply.id)?.(reply));
  child.on("exit", () => {
    for (const [id, settle] of waiting) settle({ id, error: { message: "The process ended before it answered." } });
  });

  const call = (name: string, args: unknown[]) =>
    new Promise((resolve, reject) => {
      const id = nextId++;
      waiting.set(id, ({ value, error }) => {
        waiting.delete(id);
        if (error) reject(Object.assign(new Error(error.message), error));
        else resolve(value);
      });
      child.send({ id, name, args }, (error) => error && reject(error));
    });
  const own = { child, exited };
  return new Proxy(own, {
    // With a method called `then`, the remote would pass for a promise.
    get: (_, name: string) =>
      name in own || name === "then" ? Reflect.get(own, name) : (...args: unknown[]) => call(name, args),
  }) as Remote<Api>;
}
