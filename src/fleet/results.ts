import type { Storage } from "../base/platform.ts";
import type { AnyGame } from "../game/types.ts";
import type { Log } from "../platform/node/log.ts";
import { decodeState, encodeState } from "../state/snapshot.ts";
import type { FleetSettings } from "./options.ts";
import { type Deliver, Outbox } from "./outbox.ts";
import { jsonOf, type KeptResult, type MatchResult } from "./result.ts";

/** Hands results to `onResult` and to the webhook, each of which takes them in its own time. */
export class Results {
  readonly outboxes: readonly Outbox[];

  constructor(
    private readonly settings: FleetSettings,
    storage: Storage | undefined,
    log: Log,
  ) {
    const { onResult, webhook } = settings;
    const toProgram: Deliver = async (kept) => {
      await onResult!(this.exactOf(kept));
    };
    this.outboxes = [
      ...(onResult ? [new Outbox("program", toProgram, storage, log)] : []),
      ...(webhook ? [new Outbox("backend", poster(webhook), storage, log)] : []),
    ];
  }

  get pendingCount(): number {
    return this.outboxes.reduce((sum, { size }) => sum + size, 0);
  }

  has(id: string): boolean {
    return this.outboxes.some((outbox) => outbox.has(id));
  }

  pack(data: MatchResult<AnyGame>): KeptResult {
    const { classes } = this.settings.rules;
    const exact = unlessThrown(() => Buffer.from(encodeState({ result: data.result }, classes)).toString("base64"));
    const reason = "The rules' result cannot be written as JSON, as when it refers to itself.";
    return { data: unlessThrown(() => JSON.parse(jsonOf(data))) ?? { ...data, result: null, reason }, exact };
  }

  /** Keeps the result. `send` lets it go. */
  async add(kept: KeptResult): Promise<void> {
    await Promise.all(this.outboxes.map((outbox) => outbox.add(kept)));
  }

  send(id?: string): void {
    for (const outbox of this.outboxes) outbox.send(id);
  }

  /** A later version of the game may lack one of its classes, and then gets the JSON. */
  private exactOf({ data, exact = "" }: KeptResult): MatchResult<AnyGame> {
    const read = () => decodeState(new Uint8Array(Buffer.from(exact, "base64")), this.settings.rules.classes) as object;
    return { ...data, ...unlessThrown(read) };
  }
}

/** In the form of Standard Webhooks. */
function poster({ url, signer }: NonNullable<FleetSettings["webhook"]>): Deliver {
  return async ({ data }, signal) => {
    const { id } = data;
    const body = JSON.stringify({ type: "match.ended", timestamp: data.endedAt, data });
    const now = new Date();
    const headers = {
      "content-type": "application/json",
      "webhook-id": id,
      "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
      "webhook-signature": signer.sign(id, now, body),
    };
    const response = await fetch(url, { method: "POST", headers, body, signal, redirect: "manual" });
    await response.body?.cancel();
    if (!response.ok) throw new Error(`status ${response.status}`);
  };
}

function unlessThrown<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
