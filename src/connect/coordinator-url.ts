import { LockstrideError } from "../base/errors.ts";
import type { Platform } from "../base/platform.ts";
import { cleanText } from "../base/text.ts";
import { isRecord } from "../game/field-spec.ts";
import { describe } from "../game/wording.ts";

const HTTP_TIMEOUT_MS = 8000;
const MAX_QUOTED_LENGTH = 300;

/** An `http:` or `https:` URL whose path ends in a slash. `ws:` and `wss:` mean the same. */
export function parseCoordinatorUrl(value: unknown): URL {
  const url = parseServerUrl(value);
  if (url) return url;
  throw new LockstrideError(
    "invalid-option",
    `coordinator must be a URL such as "https://play.example.com" or "http://localhost:7350", not ${describe(value)}.`,
  );
}

export function parseServerUrl(value: unknown): URL | undefined {
  if (typeof value !== "string" && !(value instanceof URL)) return undefined;
  try {
    const url = new URL(String(value).trim().replace(/^ws/i, "http"));
    if (!/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) return undefined;
    if (!url.pathname.endsWith("/")) url.pathname += "/";
    return url;
  } catch {
    return undefined;
  }
}

export function webSocketUrl(server: URL, path: string): string {
  return new URL(path, server).href.replace(/^http/, "ws");
}

/** Asks the coordinator's HTTP API. What comes back is an object, and otherwise unchecked. */
export async function getJson(platform: Platform, coordinator: URL, path: string): Promise<Record<string, unknown>> {
  if (!platform.web) throw new LockstrideError("unreachable", "This platform has no way to reach a coordinator.");
  const { status, body } = await platform.web.get(new URL(path, coordinator).href, HTTP_TIMEOUT_MS);
  let answer: unknown;
  try {
    answer = JSON.parse(body);
  } catch {
    // Reported below, with the status.
  }
  if (!isRecord(answer)) throw notACoordinator(coordinator, `status ${status} and no JSON`);
  if (status === 200) return answer;
  throw new LockstrideError(
    status === 429 ? "rate-limited" : "unreachable",
    `The coordinator at ${coordinator.href} answered ${status}: ${cleanText(String(answer.message)).slice(0, MAX_QUOTED_LENGTH)}`,
  );
}

export function notACoordinator(coordinator: URL, found: string): LockstrideError {
  const fix = "Check that the URL is a Lockstride coordinator's, and that it is running.";
  return new LockstrideError("unreachable", `${coordinator.href} answered with ${found}. ${fix}`);
}
