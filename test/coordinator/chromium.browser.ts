import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { expect, test } from "vitest";
import type { Platform } from "../../src/base/platform.ts";
import type { CoordinatorClient } from "../../src/connect/coordinator-client.ts";
import type { fetchListings } from "../../src/connect/listings.ts";
import type { RelayClient } from "../../src/connect/relay-client.ts";
import type { keysFromIdentity } from "../../src/link/keys.ts";
import { openWindow, PLAIN_HOST } from "../browser/chromium.ts";
import { coordinator, Machine } from "./rig.ts";

declare const library: {
  browserPlatform: Platform;
  CoordinatorClient: typeof CoordinatorClient;
  RelayClient: typeof RelayClient;
  fetchListings: typeof fetchListings;
  keysFromIdentity: typeof keysFromIdentity;
};

const MODULES = [
  "platform/browser/platform",
  "connect/coordinator-client",
  "connect/relay-client",
  "connect/listings",
  "link/keys",
];

/** A page of another origin than the coordinator's. */
async function foreignPage() {
  const contents = MODULES.map((name) => `export * from "./${name}.ts";`).join("");
  const resolveDir = fileURLToPath(new URL("../../src", import.meta.url));
  const { outputFiles } = await build({
    stdin: { contents, resolveDir },
    bundle: true,
    globalName: "library",
    write: false,
  });
  const site = await coordinator({}, { fallback: (_, response) => response.end("<!doctype html><title>page</title>") });
  const page = await (await openWindow())(`http://${PLAIN_HOST}:${site.port}/`);
  await page.addScriptTag({ content: outputFiles[0]!.text });
  return page;
}

test("a page lists games, looks a code up and uses the relay", async () => {
  const service = await coordinator();
  const host = new Machine(service);
  await host.register();
  const seen = await (await foreignPage()).evaluate(async (address) => {
    const { browserPlatform: platform } = library;
    const url = new URL(address);
    const [game] = await library.fetchListings(platform, url, { game: "farm", version: "1", scenario: 7 });
    const events = { connected() {}, signal() {}, registered() {} };
    const client = new library.CoordinatorClient(platform, url, library.keysFromIdentity("page"), events);
    const found = await client.lookUp(game!.invite);
    const [own, other] = (await client.relayTickets())!;
    const relay = new library.RelayClient(platform, await platform.openSocket({ port: 0 }), url);
    const relayed = await new Promise((resolve, closed) => {
      const pipe = relay.open(own, { opened: () => pipe.send(Uint8Array.of(1, 2)), datagram() {}, closed });
      relay.open(other, { opened() {}, datagram: (bytes) => resolve([...bytes]), closed });
    });
    return { found, relayed };
  }, service.url);
  expect(seen).toEqual({ found: { state: "open", fingerprint: host.fingerprint, game: "farm" }, relayed: [1, 2] });
});

test("Chromium learns its address from the coordinator's STUN", async () => {
  const { port } = await coordinator();
  const reflexive = await (await foreignPage()).evaluate(async (urls) => {
    const connection = new RTCPeerConnection({ iceServers: [{ urls }] });
    connection.createDataChannel("");
    await connection.setLocalDescription();
    return new Promise((resolve) => {
      connection.onicecandidate = ({ candidate }) =>
        (!candidate || candidate.type === "srflx") && resolve(candidate?.address);
    });
  }, `stun:127.0.0.1:${port}`);
  expect(reflexive).toBe("127.0.0.1");
});
