import { invalidOption, LockstrideError } from "../base/errors.ts";
import type { Platform } from "../base/platform.ts";
import { describe } from "../game/wording.ts";

/** An `http:` or `https:` URL whose path ends in a slash. `ws:` and `wss:` mean the same. With a `base`, a path such as "/play" or "./" will do. */
export function parseCoordinatorUrl(value: unknown, base?: string): URL {
  const url = parseServerUrl(value, /^[./]/.test(String(value)) ? base : undefined);
  if (url) return url;
  const given = typeof value === "string" && /[@?]/.test(value) ? "one with a password or a query" : describe(value);
  throw invalidOption(
    `coordinator must be a URL such as "https://play.example.com" or "http://localhost:7350", not ${given}.`,
  );
}

export function coordinatorOf(platform: Platform, value: string | URL | undefined): URL | undefined {
  if (value === undefined) return undefined;
  if (!platform.web)
    throw invalidOption("The simulated network has no coordinator. Leave that option out, and join by address.");
  return parseCoordinatorUrl(String(value), platform.web.base);
}

export function parseServerUrl(value: unknown, base?: string): URL | undefined {
  if (typeof value !== "string" && !(value instanceof URL)) return undefined;
  try {
    const url = new URL(String(value).trim().replace(/^ws/i, "http"), base);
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

export function notACoordinator(coordinator: URL, found: string): LockstrideError {
  const fix = "Check that the URL is a Lockstride coordinator's, and that it is running.";
  return new LockstrideError("unreachable", `${coordinator.href} answered with ${found}. ${fix}`).with({
    case: "coordinator",
  });
}
