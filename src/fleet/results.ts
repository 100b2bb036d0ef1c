import type { Storage } from "../base/platform.ts";
import type { AnyGame } from "../game/types.ts";
import type { Log } from "../platform/node/log.ts";
import { decodeState, encodeState } from "../state/snapshot.ts";
import type { FleetSettings } from "./options.ts";
import { type Deliver, Outbox } from "./outbox.ts";
import { jsonOf, type MatchResult } from "./result.ts";

const FORMAT_VERSION = 1;

/** What waits in an outbox. */
interface Kept {
  readonly version: typeof FORMAT_VERSION;
  readonly data: MatchResult<AnyGame>;
  /** The rules' result as a snapshot, in base64, since JSON loses its Maps and classes. */
  readonly exact?: string | undefined;
}

/** Hands results to `onResult` and to the webhook, each of which takes them in its own time. */
export class Results {
  readonly outboxes: readonly Outbox[];

  constructor(
    private readonly settings: FleetSettings,
    storage: Storage | undefined,
    log: Log,
  ) {
    const { onResult, webhook } = settings;
    const toProgram: Deliver = async (_id, text) => onResult!(this.exactOf(keptOf(text)));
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

  /** Keeps the result. `send` lets it go. */
  async add(data: MatchResult<AnyGame>): Promise<void> {
    const exact = Buffer.from(encodeState({ result: data.result }, this.settings.rules.classes)).toString("base64");
    const text = unlessThrown(() => jsonOf({ version: FORMAT_VERSION, data, exact }));
    const reason = "The rules' result cannot be written as JSON, as when it refers to itself.";
    const without = (): string => jsonOf({ version: FORMAT_VERSION, data: { ...data, result: null, reason }, exact });
    await Promise.all(this.outboxes.map((outbox) => outbox.add(data.id, text ?? without())));
  }

  send(id?: string): void {
    for (const outbox of this.outboxes) outbox.send(id);
  }

  /** A later version of the game may lack one of its classes, and then gets the JSON. */
  private exactOf({ data, exact = "" }: Kept): MatchResult<AnyGame> {
    const read = () => decodeState(new Uint8Array(Buffer.from(exact, "base64")), this.settings.rules.classes) as object;
    return { ...data, ...unlessThrown(read) };
  }
}

/** In the form of Standard Webhooks. */
function poster({ url, signer }: NonNullable<FleetSettings["webhook"]>): Deliver {
  return async (id, text, signal) => {
    const { data } = keptOf(text);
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

function keptOf(text: string): Kept {
  const kept = unlessThrown(() => JSON.parse(text));
  if (kept?.version === FORMAT_VERSION && typeof kept.data?.id === "string") return kept;
  throw new Error("its file is damaged, or from a newer version");
}

function unlessThrown<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
