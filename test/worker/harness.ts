import { onTestFinished } from "vitest";
import { serveRules } from "../../src/worker/run-rules.ts";
import { Table } from "../match/harness.ts";

/** What `runRules` serves, in this thread. Its messages are real ones, and are copied as a worker's are. */
export function workerFor(game, options = {}) {
  const { port1, port2 } = new MessageChannel();
  const ports = [];
  port2.addEventListener("message", (event) => ports.push(...event.ports));
  serveRules(port2, game, options);
  const end = () => {
    for (const port of [...ports, port1]) port.close();
  };
  onTestFinished(end);
  return Object.assign(port1, { end });
}

/** Virtual time does not wait for a message, so this moves it in steps, and lets messages through between them. */
export class WorkerTable extends Table {
  constructor(conditions, game) {
    super(conditions, game);
    const { network } = this;
    const advance = network.advance.bind(network);
    network.advance = async (ms) => {
      for (let left = ms; left > 0; left -= 4) {
        for (let round = 0; round < 2; round++) await new Promise(setImmediate);
        await advance(Math.min(4, left));
      }
    };
    network.run = async (promise) => {
      let isSettled = false;
      const settled = Promise.resolve(promise).finally(() => (isSettled = true));
      settled.catch(() => {});
      await this.until(() => isSettled, 60_000);
      return settled;
    };
  }
}
