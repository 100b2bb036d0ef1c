// A host and a flood, each in a process of its own, and players in this one. All traffic stays on loopback.

import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { join } from "../../src/index.ts";
import { game, LOOPBACK } from "./game.ts";
import type { Reading } from "./host.ts";

function start(file: string, args: number[] = []): ChildProcess {
  const path = fileURLToPath(new URL(file, import.meta.url));
  return fork(path, args.map(String), { execArgv: ["--import", "tsx", "--expose-gc"] });
}

function answerOf<T>(child: ChildProcess): Promise<T> {
  return new Promise((resolve, reject) => {
    const fail = (code: number | null) => reject(new Error(`A process ended with code ${code} before it answered.`));
    child.once("exit", fail).once("message", (answer) => {
      child.off("exit", fail);
      resolve(answer as T);
    });
  });
}

function ask<T>(child: ChildProcess, question: string): Promise<T> {
  child.send(question);
  return answerOf(child);
}

/** Call `close` whatever happens. */
export async function startMatch() {
  const children = [start("./host.ts")];
  const port = await answerOf<number>(children[0]!);
  return {
    /** Collects garbage first if `settled`, which makes the heap's size meaningful and costs the host a pause. */
    read: (settled = false) => ask<Reading>(children[0]!, settled ? "settled" : "now"),
    join: (name: string) => join(game, `${LOOPBACK}:${port}`, { name, bind: LOOPBACK }),
    /** Resolves once the flood is on, to a function that ends it and gives what was sent. */
    async flood(perSecond: number) {
      const sender = start("./sender.ts", [port, perSecond]);
      children.push(sender);
      await answerOf(sender);
      return () => ask<{ datagrams: number; seconds: number }>(sender, "stop");
    },
    async close() {
      const running = children.filter((child) => child.kill());
      await Promise.all(running.map((child) => once(child, "exit")));
    },
  };
}
