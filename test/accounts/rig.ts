import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { signIn, signUp } from "lockstride";
import { onTestFinished } from "vitest";
import { TokenBucket } from "../../src/base/token-bucket.ts";
import type { AccountsParts } from "../../src/coordinator/accounts/contract.ts";
import { AccountsService } from "../../src/coordinator/accounts/service.ts";
import { dispatch, HttpError, refuse, urlOf } from "../../src/coordinator/http.ts";

export const PASSWORD = "correct horse";
export const SECRET = new Uint8Array(32).fill(7);
/** The real cost is tested with real processes. */
export const CHEAP = { ln: 4, r: 1, p: 1 };

export type Rig = Awaited<ReturnType<typeof accountsService>>;

/** The accounts service alone on a loopback port, with a clock, a list of games and client addresses to set. */
export async function accountsService(overrides: Partial<AccountsParts> = {}, cost = CHEAP) {
  const clock = { now: Date.UTC(2027, 0, 1) };
  const games = new Map<string, object>();
  const logs: string[] = [];
  const parts: AccountsParts = {
    database: undefined,
    dataDir: undefined,
    steam: undefined,
    openId: undefined,
    passwordSignUp: true,
    secret: SECRET,
    now: () => clock.now,
    limit(_, rate) {
      const buckets = new Map<string, TokenBucket>();
      const of = (key: string) => buckets.get(key) ?? buckets.set(key, new TokenBucket(...rate)).get(key)!;
      return {
        take: async (key) => of(key).take(clock.now),
        giveBack: async (key) => void of(key).take(clock.now, -1),
      };
    },
    gamesOf: async () => games,
    log: (...line) => void logs.push(JSON.stringify(line)),
    ...overrides,
  };
  const accounts = await AccountsService.open(parts, cost);
  const client = { host: "192.0.2.1" };
  const requests: string[] = [];
  const server = createServer((message, response) => {
    requests.push(`${message.method} ${message.url}`);
    dispatch(accounts.api, { url: urlOf(message), host: client.host, message, response }).catch((error) =>
      refuse(response, error instanceof HttpError ? error : new HttpError(500, "", error.stack)),
    );
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const coordinator = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;

  let closing: Promise<void> | undefined;
  function close(): Promise<void> {
    server.close().closeAllConnections();
    closing ??= accounts.close();
    return closing;
  }
  onTestFinished(close);
  return {
    ...{ accounts, coordinator, clock, games, logs, client, requests, close },
    signUp: (username: string, password = PASSWORD) => signUp({ coordinator, username, password }),
    signIn: (username: string, password = PASSWORD) => signIn({ coordinator, username, password }),
    recover: (username: string, recoveryCode: string, newPassword: string) =>
      signIn({ coordinator, username, recoveryCode, newPassword }),
  };
}

/** "ok", or the code that it was refused with. */
export function outcome(promise: Promise<unknown>): Promise<string> {
  return promise.then(
    () => "ok",
    (error) => error.code ?? String(error),
  );
}

export const LISTED = {
  invite: "7K2M-9XQ4-H8TB",
  game: "march",
  version: "1.0.0",
  scenario: 1,
  title: "Ada's game",
  description: "",
  tags: [],
  players: ["Ada"],
  maxPlayers: 16,
  elapsedMs: 0,
  hasPassword: true,
};
