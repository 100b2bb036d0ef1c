import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { exportJWK, generateKeyPair } from "jose";
import Provider from "oidc-provider";
import { onTestFinished } from "vitest";

/** Nothing goes there: the code is read from the redirect. */
const REDIRECT = "http://127.0.0.1/back";
const VERIFIER = "a verifier of forty-three characters or more".replaceAll(" ", "-");

/** The certified OpenID provider from npm, on a loopback port. `users` has each subject's claims. */
export async function realIssuer(users: Record<string, object>) {
  let answer: ReturnType<Provider["callback"]>;
  const server = createServer((request, response) => answer(request, response)).listen(0, "127.0.0.1");
  await once(server, "listening");
  const stop = () => void server.close().closeAllConnections();
  onTestFinished(stop);
  const url = `http://127.0.0.1:${server.address().port}`;

  /** Starts again with a new signing key, and without the old one. */
  async function rotate(): Promise<void> {
    const { privateKey } = await generateKeyPair("RS256", { extractable: true });
    const client = (client_id) => ({ client_id, redirect_uris: [REDIRECT], token_endpoint_auth_method: "none" });
    const provider = new Provider(url, {
      clients: ["game", "shop"].map(client),
      jwks: { keys: [await exportJWK(privateKey)] },
      cookies: { keys: ["for tests"] },
      claims: { profile: ["preferred_username", "rating"] },
      conformIdTokenClaims: false,
      findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...users[sub] }) }),
      ttl: Object.fromEntries(["AccessToken", "Grant", "IdToken", "Interaction", "Session"].map((it) => [it, 600])),
    });
    answer = provider.callback();
  }

  /** Goes through the code flow with PKCE as a browser would, and resolves to the ID token. */
  async function logIn(login: string, client_id = "game"): Promise<string> {
    const cookies = new Map();
    async function visit(path: string, form?: Record<string, string>) {
      const headers = { cookie: [...cookies.values()].join("; ") };
      const post = form && { method: "POST", body: new URLSearchParams(form) };
      const response = await fetch(new URL(path, url), { redirect: "manual", headers, ...post });
      for (const line of response.headers.getSetCookie()) cookies.set(line.split("=")[0], line.split(";")[0]);
      return { next: response.headers.get("location")!, body: await response.text() };
    }
    const client = { client_id, redirect_uri: REDIRECT };
    const pkce = {
      code_challenge: createHash("sha256").update(VERIFIER).digest("base64url"),
      code_challenge_method: "S256",
    };
    const query = new URLSearchParams({ ...client, ...pkce, response_type: "code", scope: "openid profile" });
    let { next } = await visit(`/auth?${query}`);
    for (const prompt of ["login", "consent"]) ({ next } = await visit((await visit(next, { prompt, login })).next));
    const code = new URL(next).searchParams.get("code")!;
    const { body } = await visit("/token", {
      ...client,
      code,
      grant_type: "authorization_code",
      code_verifier: VERIFIER,
    });
    return JSON.parse(body).id_token;
  }

  await rotate();
  return { url, rotate, logIn, stop };
}
