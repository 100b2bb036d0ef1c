// Calls to Discord's HTTP API, within its limits: https://discord.com/developers/docs/topics/rate-limits

import { setTimeout as sleep } from "node:timers/promises";
import { parseJson } from "../../base/text.ts";
import { VERSION } from "../../base/version.ts";
import type { AccountsParts, SharedLimit } from "../accounts/contract.ts";
import { rateLimited } from "../accounts/refusals.ts";
import { HttpError } from "../http.ts";
import type { Rate } from "../limits.ts";
import type { Bucket } from "./bucket.ts";

/** Discord allows a bot 50 in any second. */
const BOT_CALLS: Rate = [40, 10];
/** Discord bans an address for 10,000 invalid answers in 10 minutes. This allows a cluster 4,000. */
const INVALID_ANSWERS: Rate = [5, 1000];
const INVALID_STATUSES = [401, 403, 429];
const MAX_CALLS_AT_ONCE = 500;
const MAX_TRIES = 3;
const MAX_ANSWER_BYTES = 256 * 1024;
const PACE_MS = 100;
const REST_AFTER_REFUSAL_MS = 60_000;
const WARN_EVERY_MS = 10_000;
const USER_AGENT = `DiscordBot (lockstride, ${VERSION})`;

export interface Call {
  readonly path: string;
  readonly authorization: string;
  readonly bucket: Bucket;
  /** Makes it a POST. */
  readonly form?: Record<string, string>;
  /** The status by which Discord says no to this request alone. */
  readonly declined?: number;
  /** Anyone can cause it, so it may not use up the bucket. */
  readonly yields?: boolean;
  /** By `performance.now()`. */
  readonly deadline: number;
}

/** Neither a credential nor Discord's own words go into a refusal or the log. */
export class Rest {
  private readonly botCalls: SharedLimit;
  private readonly invalidAnswers: SharedLimit;
  private calls = 0;
  private warnsFrom = 0;

  constructor(
    private readonly origin: string,
    private readonly parts: Pick<AccountsParts, "limit" | "log">,
  ) {
    this.botCalls = parts.limit("discordBotCalls", BOT_CALLS);
    this.invalidAnswers = parts.limit("discordInvalidAnswers", INVALID_ANSWERS);
  }

  /** Resolves to nothing if Discord has declined. */
  async call(call: Call): Promise<Record<string, unknown> | undefined> {
    if (this.calls >= MAX_CALLS_AT_ONCE) throw busy(0);
    this.calls++;
    try {
      for (let tries = 0; tries < MAX_TRIES; tries++) {
        await this.waitForTurn(call);
        const { status, answer } = await this.send(call).finally(() => call.bucket.settle());
        if (status === call.declined) return undefined;
        if (status === 200 && answer) return answer;
        if (status !== 429) throw this.failure(call.bucket.problem ?? `it answered ${status}`);
      }
      throw busy(0);
    } finally {
      this.calls--;
    }
  }

  failure(problem: string): HttpError {
    this.warn(`Discord cannot be used: ${problem}.`);
    const message = `Discord cannot be used just now: ${problem}. Try again later.`;
    return new HttpError(503, "unavailable", message, { "retry-after": "5" });
  }

  private async waitForTurn({ bucket, deadline, yields = false }: Call): Promise<void> {
    for (let waitMs = bucket.take(yields); waitMs > 0; waitMs = bucket.take(yields)) {
      if (bucket.problem) throw this.failure(bucket.problem);
      await wait(waitMs, deadline);
    }
  }

  private async send({ path, authorization, bucket, form, deadline }: Call) {
    while (authorization.startsWith("Bot ") && !(await this.botCalls.take(""))) await wait(PACE_MS, deadline);
    // Counted beforehand, so that many at once gain nothing.
    if (!(await this.invalidAnswers.take(""))) throw this.failure("it has refused too many requests of late");
    let status = 0;
    try {
      const response = await fetch(`${this.origin}/api/v10/${path}`, {
        method: form ? "POST" : "GET",
        headers: { authorization, "user-agent": USER_AGENT },
        body: form && new URLSearchParams(form),
        redirect: "error",
        signal: AbortSignal.timeout(Math.max(1, Math.ceil(deadline - performance.now()))),
      });
      status = response.status;
      const answer = await readObject(response);
      this.note(bucket, response, answer);
      return { status, answer };
    } catch {
      throw this.failure("it does not answer");
    } finally {
      if (!INVALID_STATUSES.includes(status)) await this.invalidAnswers.giveBack("");
    }
  }

  private note(bucket: Bucket, { status, headers }: Response, answer: Record<string, unknown> | undefined): void {
    const resetMs = millisecondsOf(headers.get("x-ratelimit-reset-after"));
    const size = Number.parseInt(`${headers.get("x-ratelimit-limit")}`, 10);
    const remaining = Number.parseInt(`${headers.get("x-ratelimit-remaining")}`, 10);
    if (status === 429) {
      const waitMs = millisecondsOf(answer?.retry_after) ?? millisecondsOf(headers.get("retry-after"));
      bucket.close(waitMs ?? REST_AFTER_REFUSAL_MS);
      this.warn("Discord's rate limit was reached.");
    } else if (status === 401) {
      bucket.close(REST_AFTER_REFUSAL_MS, `it refuses ${bucket.credential}`);
    } else if (resetMs !== undefined && size > 0 && remaining >= 0) {
      bucket.note(size, remaining, resetMs);
    }
  }

  private warn(message: string): void {
    if (performance.now() < this.warnsFrom) return;
    this.warnsFrom = performance.now() + WARN_EVERY_MS;
    this.parts.log("warn", message);
  }
}

async function wait(ms: number, deadline: number): Promise<void> {
  if (performance.now() + ms >= deadline) throw busy(ms);
  await sleep(ms);
}

function busy(waitMs: number): HttpError {
  return rateLimited("Discord takes no more requests just now.", Math.max(1, Math.ceil(waitMs / 1000)));
}

function millisecondsOf(seconds: unknown): number | undefined {
  const value = typeof seconds === "object" ? Number.NaN : Number.parseFloat(String(seconds));
  return value >= 0 ? 1000 * value : undefined;
}

async function readObject({ body }: Response): Promise<Record<string, unknown> | undefined> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    length += chunk.length;
    if (length > MAX_ANSWER_BYTES) return undefined;
    chunks.push(chunk);
  }
  const value = parseJson(Buffer.concat(chunks).toString());
  return typeof value === "object" && value !== null ? (value as Record<string, unknown>) : undefined;
}
