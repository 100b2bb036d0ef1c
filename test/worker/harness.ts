import { onTestFinished } from "vitest";
import { serveRules } from "../../src/worker/run-rules.ts";
import { Table } from "../match/harness.ts";
import { letMessagesThrough } from "./messages.ts";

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

export class WorkerTable extends Table {
  constructor(conditions, game) {
    super(conditions, game);
    letMessagesThrough(this.network);
  }
}
