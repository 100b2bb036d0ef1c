// Damaged requests to each HTTP route, and damaged answers from the services that a coordinator asks.

import { Agent, type OutgoingHttpHeaders, request } from "node:http";
import { CompactSign } from "jose";
import type { Body } from "../../../src/coordinator/accounts/body.ts";
import { OpenId } from "../../../src/coordinator/accounts/openid.ts";
import { HttpError } from "../../../src/coordinator/http.ts";
import { fleetAuthorization } from "../../../src/coordinator/secret.ts";
import type { Random } from "../../../src/game/types.ts";
import { mutateJson, mutateText, mutateValue, oneOf } from "../mutate.ts";
import { FLEET_SECRET, LOOPBACK, REDIRECT_URI, type Scene, type Target } from "./scene.ts";

const METHODS = ["GET", "GET", "GET", "GET", "HEAD", "POST", "OPTIONS", "PUT", "TRACE"];
const UPGRADE = {
  connection: "upgrade",
  upgrade: "websocket",
  "sec-websocket-version": "13",
  "sec-websocket-key": Buffer.alloc(16).toString("base64"),
};
/** The only 5xx that an input may cause: a service that was asked has answered nonsense. */
const UPSTREAM_FAULT = /(Discord|Steam) cannot be used/;
const PASSWORD = "a long password";

interface Question {
  readonly port?: number;
  readonly method?: string;
  readonly path: string;
  readonly headers?: OutgoingHttpHeaders;
  readonly body?: Uint8Array | string;
}

export async function routeTargets(
  scene: Scene,
  random: Random,
): Promise<{ targets: Target[]; pass: string; token: string }> {
  const { coordinator, fleet, upstream } = scene;
  const agent = new Agent({ keepAlive: true });
  scene.closers.push(() => agent.destroy());

  function ask(question: Question): Promise<{ isTaken: boolean; text: string }> {
    const { port = coordinator.port, body, method = body === undefined ? "GET" : "POST", path, headers } = question;
    return new Promise((resolve, reject) => {
      const fail = (problem: unknown) =>
        reject(
          new Error(`${problem} for ${JSON.stringify({ ...question, body: Buffer.from(body ?? "").toString() })}`),
        );
      request({ host: LOOPBACK, port, method, path, headers, agent }, async (response) => {
        const [status, text] = [response.statusCode!, Buffer.concat(await response.toArray()).toString()];
        if (status >= 500 && !UPSTREAM_FAULT.test(text)) fail(`${status} ${text}`);
        else resolve({ isTaken: status < 400, text });
      })
        .on("upgrade", (_, socket) => resolve({ isTaken: Boolean(socket.destroy()), text: "" }))
        .on("error", fail)
        .end(body);
    });
  }
  const isTaken = async (question: Question) => (await ask(question)).isTaken;
  async function post(path: string, body: object, token?: string) {
    const answer = await ask({ path, body: JSON.stringify(body), headers: bearer(token) });
    if (!answer.isTaken) throw new Error(`${path} refuses a sound request: ${answer.text}`);
    return JSON.parse(answer.text);
  }
  const bearer = (token?: string) => (token ? { authorization: `Bearer ${token}` } : {});
  const sometimes = (text: string) => (random.int(0, 3) ? text : mutateText(random, text));
  /** Node sends no other characters in a header, or with `\x21` as the first, in a path. */
  const printable = (text: string) =>
    text.replace(/[^\x21-\x7e]/g, (it) => `%${(it.charCodeAt(0) % 256).toString(16)}`);
  const pathLike = (paths: string[]) => `/${printable(sometimes(sometimes(oneOf(random, paths))))}`;

  const claimsOf = (sub: number) => {
    return { iss: upstream.url, aud: "game", exp: 4e9, sub: `${sub}`, preferred_username: `Cy${sub}`, rating: 1200 };
  };
  const sign = (payload: Uint8Array) =>
    new CompactSign(payload).setProtectedHeader({ alg: "ES256", kid: "first" }).sign(upstream.privateKey);
  const jwtOf = (sub: number) => sign(Buffer.from(JSON.stringify(claimsOf(sub))));
  const jwt = await jwtOf(0);
  const { token } = await post("/v1/sign-in/jwt", { jwt });
  const { token: pass } = await post("/v1/discord/activity", { code: "code", instance: "i-0" });
  const ada = await post("/v1/sign-up", { username: "Ada", password: PASSWORD });
  let count = 0;

  const signIns: Record<string, () => object> = {
    "/v1/sign-in/jwt": () => ({ jwt, username: "Cy" }),
    "/v1/sign-in/steam": () => ({ ticket: (++count).toString(16).padStart(8, "0"), username: "Di" }),
    "/v1/sign-in/discord": () => ({ code: "code", redirectUri: REDIRECT_URI, username: "Bo" }),
    "/v1/discord/activity": () => ({ code: "code", instance: `i-${++count}` }),
  };
  const quick: Record<string, object> = {
    "/v1/names": { usernames: ["Ada", "nobody"] },
    "/v1/join-key": { server: "a".repeat(32), identity: "b".repeat(32) },
    "/v1/account/presence": { shown: true },
    "/v1/account/tokens/revoke": { id: "0".repeat(36) },
    "/v1/friends/request": { username: "Ada" },
    "/v1/friends/accept": { username: "Ada" },
    "/v1/friends/remove": { username: "Ada" },
    "/v1/relays": { id: 1 },
  };
  /** Each of these costs a password's hash. */
  const slow: Record<string, object> = {
    "/v1/sign-up": { username: "Eve", password: PASSWORD },
    "/v1/sign-in": { username: "Ada", password: PASSWORD },
    "/v1/sign-in/recovery": { username: "Ada", recoveryCode: ada.recoveryCode, newPassword: PASSWORD },
    "/v1/account/password": { password: PASSWORD, newPassword: PASSWORD },
    "/v1/account/recovery-code": { password: PASSWORD },
    "/v1/account/delete": { password: "another password" },
  };
  const pages = [
    ...["", "v1", "healthz", "readyz?exclude=accounts", "v1/relays", "join/7K2M-9XQ4-H8TB", "v1/search", "v1/fleet"],
    ...["v1/account", "v1/account/tokens", "v1/friends", "v1/games?game=contest&search=a&tag=b&limit=5&friends=1"],
  ];
  const fleetPages = ["", "healthz", "readyz", scene.replayUrl.pathname.slice(1), "replays/..%2Fresults", "replays/%"];

  function damagedPost(bodies: Record<string, object>, tokens: string[]): Promise<boolean> {
    const [path, sound] = oneOf(random, Object.entries(bodies));
    const body = random.int(0, 3) ? mutateJson(random, sound) : JSON.stringify(sound);
    return isTaken({ path, body, headers: bearer(printable(sometimes(oneOf(random, tokens)))) });
  }

  async function withDamagedAnswers<T>(work: () => Promise<T>): Promise<T> {
    upstream.distort = (answer, path) => {
      if (random.int(0, 1)) return upstream.faithfully(answer, path);
      if (!path.startsWith("/.well-known")) return mutateJson(random, answer);
      // A damaged URL could lead off the stand-in.
      const jwks_uri = oneOf(random, [`${upstream.url}/keys`, "keys", null, [], { toString: 0 }]);
      return upstream.faithfully({ ...Object(mutateValue(random, answer)), jwks_uri }, path);
    };
    return work().finally(() => (upstream.distort = upstream.faithfully));
  }

  /** A running coordinator seldom asks again, so each input gets a provider of its own. */
  async function signInAtNewIssuer(): Promise<boolean> {
    const provider = new OpenId({ issuer: upstream.url, audience: "game" }, { now: Date.now, log() {} });
    return provider.identify({ text: () => jwt } as unknown as Body).then(Boolean, (error) => {
      if (error instanceof HttpError) return false;
      throw error;
    });
  }

  function upgrade(): Promise<boolean> {
    const extra = oneOf(random, [
      { "sec-websocket-protocol": `lockstride, ${printable(sometimes(pass))}` },
      { authorization: printable(sometimes(fleetAuthorization(FLEET_SECRET))).replace("%20", " ") },
      { "lockstride-on-behalf-of": `${printable(sometimes("discord-1"))} ${printable(sometimes("ab".repeat(32)))}` },
      bearer(printable(sometimes(pass))),
    ]);
    const path = pathLike(["v1/connect?activity=abc", "v1/search", "v1/fleet", "v1/relay"]);
    return isTaken({ path, headers: { ...UPGRADE, ...extra } });
  }

  const target = (name: string, share: number, next: Target["next"]) => ({ name, share, next });
  const signIn = (path: string, body: Uint8Array | string) => isTaken({ path, body });
  const targets = [
    target("coordinator's pages", 40, () => {
      const headers = bearer(printable(sometimes(oneOf(random, [token, pass]))));
      return isTaken({ method: oneOf(random, METHODS), path: pathLike(pages), headers });
    }),
    target("account routes", 40, () => damagedPost(quick, [token, pass])),
    target("password routes", 2, () => damagedPost(slow, [ada.token])),
    ...Object.entries(signIns).map(([path, body]) => target(path, 10, () => damagedPost({ [path]: body() }, [""]))),
    target("signed JWT claims", 20, async () => {
      const jwt = await sign(mutateJson(random, claimsOf(++count)));
      return signIn("/v1/sign-in/jwt", JSON.stringify({ jwt }));
    }),
    target("issuer's answers", 10, () => withDamagedAnswers(signInAtNewIssuer)),
    target("Discord's and Steam's answers", 15, () => {
      const [path, body] = oneOf(random, Object.entries(signIns).slice(1));
      return withDamagedAnswers(() => signIn(path, JSON.stringify(body())));
    }),
    target("WebSocket upgrades", 20, upgrade),
    target("fleet's routes", 30, () =>
      isTaken({ port: fleet.port, method: oneOf(random, METHODS), path: pathLike(fleetPages) }),
    ),
  ];
  return { targets, pass, token };
}
