import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { onTestFinished } from "vitest";

export async function newKey(kid?: string, alg = "ES256") {
  const { privateKey, publicKey } = await generateKeyPair(alg);
  return { privateKey, header: { alg, kid }, jwk: { ...(await exportJWK(publicKey)), kid } };
}

/** An issuer that signs whatever a test asks for, which no real one would. Its tokens are good until 2100. */
export async function issuerStandIn() {
  const state = {
    keys: [await newKey("first")],
    discovery: {},
    trouble: undefined as ((response: ServerResponse) => void) | undefined,
    requests: [] as string[],
  };
  const server = createServer(({ url }, response) => {
    state.requests.push(url!);
    if (state.trouble) return state.trouble(response);
    const discovery = { issuer, jwks_uri: `${issuer}/keys`, ...state.discovery };
    response.end(JSON.stringify(url === "/keys" ? { keys: state.keys.map(({ jwk }) => jwk) } : discovery));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const issuer = `http://127.0.0.1:${server.address().port}`;
  return Object.assign(state, {
    settings: { issuer, audience: "game" },
    sign: (claims = {}, key = state.keys[0]) =>
      new SignJWT({ iss: issuer, aud: "game", exp: Date.UTC(2100, 0) / 1000, sub: "1", name: "Ada", ...claims })
        .setProtectedHeader(key.header)
        .sign(key.privateKey),
  });
}
