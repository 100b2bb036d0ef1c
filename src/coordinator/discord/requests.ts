// What the listener has to know of requests that come through Discord's proxy.

import type { IncomingMessage } from "node:http";
import { ACTIVITY_PATH } from "../../wire/discord.ts";
import { signedOut } from "../accounts/refusals.ts";
import { urlOf } from "../http.ts";
import type { Sender } from "../listener.ts";
import { readPass, standInHost } from "./pass.ts";

/** A page cannot give a WebSocket a header, and a URL gets into logs. So there the pass is offered as the last subprotocol. */
export function holderOfPass({ headers }: IncomingMessage, secret: Uint8Array, now: number): Sender | undefined {
  const protocols = headers["sec-websocket-protocol"];
  const shown = (protocols ?? headers.authorization ?? "").split(/[ ,]/).at(-1)!;
  const pass = readPass(secret, shown, now);
  // Taken for an ordinary host's, the connection would open its match to every account.
  if (!pass && protocols) throw signedOut();
  return pass && { host: standInHost(pass.account), activity: pass.activity };
}

/** A fleet's match says which Activity it is for. */
export function activityOfFleet(request: IncomingMessage): Sender | undefined {
  const activity = urlOf(request).searchParams.get("activity");
  return activity ? { host: standInHost(activity), activity } : undefined;
}

/** What a player asks for before having a pass, or without showing it: the page's files, the sign-in, and a preflight. */
export function comesBeforePass(request: IncomingMessage): boolean {
  const { pathname } = urlOf(request);
  const isApi = /^\/(v1|join|readyz|metrics)(\/|$)/.test(pathname);
  return !isApi || pathname === `/${ACTIVITY_PATH}` || request.method === "OPTIONS";
}
