import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Frame } from "playwright-core";
import { expect, test } from "vitest";
import { openWindow } from "../browser/chromium.ts";
import { ON_A_FREE_PORT } from "../cli/processes.ts";
import { expectIn, hostFrom, inProject, joinFrom, project, startSite, succeeds, tool } from "./playing.ts";

const OWN_ORIGIN_ONLY = "connect-src 'self'";
const BEHIND_THE_PROXY = "?coordinator=/play/";

/** Each maker's package has the program in an optional dependency for this system. */
function programOf(scope: string, path: string): string {
  const folder = join(project, "node_modules", scope);
  return join(folder, readdirSync(folder).sort()[0]!, path);
}

const startCoordinator = (...flags: string[]) =>
  tool("lockstride", "coordinator", ...ON_A_FREE_PORT, ...flags).address();
const openPage = async (url: string) => (await (await openWindow())(url)).mainFrame();

async function expectToPlay(open: () => Promise<Frame>): Promise<[host: Frame, joiner: Frame]> {
  const [host, joiner] = await Promise.all([open(), open()]);
  await joinFrom(joiner, await hostFrom(host));
  await host.evaluate(`void match.send("add", { amount: 3 })`);
  await joiner.evaluate(`void match.send("add", { amount: 4 })`);
  for (const page of [host, joiner]) await expectIn(page, "match.state.total", 7);
  return [host, joiner];
}

/** The page may not dial the host's port, and there is no relay, so only WebRTC is left to it. */
async function expectToHost(hosting: string[], joining: string[]): Promise<void> {
  const host = inProject(hosting[0]!, ...hosting.slice(1));
  const [, port, invite, coordinator] = await host.printed(/hosting (\d+) (\S+) http:..(\S+)\//);
  const joiner = inProject(joining[0]!, ...joining.slice(1), `127.0.0.1:${port}`);
  const page = await openPage(`${await startSite(coordinator!, OWN_ORIGIN_ONLY)}plain.html${BEHIND_THE_PROXY}`);
  await page.evaluate(
    "void (RTCPeerConnection = class extends RTCPeerConnection { constructor(it) { super(it); window.peer = this; } })",
  );
  await joinFrom(page, invite!);
  expect(await page.evaluate("peer.connectionState")).toBe("connected");
  await page.evaluate(`void match.send("add", { amount: 4 })`);
  await Promise.all([expectIn(page, "match.state.total", 7), succeeds(joiner)]);
  await page.evaluate("match.leave()");
  await succeeds(host);
}

test.each([
  ["Bun", () => [programOf("@oven", "bin/bun"), "--no-install"]],
  ["Deno", () => [programOf("@deno", "deno"), "run", "--allow-all"]],
])("%s runs a coordinator, hosts over UDP and WebRTC, joins, and then ends by itself", (_, runtime) =>
  expectToHost([...runtime(), "host.js"], [...runtime(), "joiner.js"]),
);

test("webpack builds a server for Node, which keeps SQLite and WebRTC", async () => {
  await succeeds(inProject("node", "webpack.js", "node", "./host.js"));
  await expectToHost(["node", "out/node/main.cjs"], ["node", "joiner.js"]);
});

test("webpack builds a page", async () => {
  await succeeds(inProject("node", "webpack.js", "web", "./main.js"));
  const site = await startSite(await startCoordinator());
  await expectToPlay(() => openPage(`${site}webpack.html${BEHIND_THE_PROXY}`));
});

test("Next.js builds a client page", async () => {
  expect(await succeeds(tool("next", "build"))).not.toMatch(/warning/i);
  const [url] = await tool("next", "start", "--port", "0", "--hostname", "127.0.0.1").printed(/http:\S+/);
  const coordinator = await startCoordinator();
  await expectToPlay(() => openPage(`${url}?coordinator=http://${coordinator}`));
});

test("a page without a bundler plays, and has one copy of the library", async () => {
  const site = await startSite(await startCoordinator());
  const [host] = await expectToPlay(() => openPage(`${site}plain.html${BEHIND_THE_PROXY}`));
  const urls = await host.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
  const scripts = await Promise.all(
    urls.filter((url) => url.endsWith(".js")).map(async (url) => (await fetch(url)).text()),
  );
  expect(scripts.filter((text) => /\bLockstrideError = class|\bclass LockstrideError\b/.test(text))).toHaveLength(1);
});

test("a sandboxed frame, with no origin, forms or storage, plays", async () => {
  const site = await startSite(await startCoordinator());
  const [host] = await expectToPlay(
    async () => (await openPage(`${site}portal.html${BEHIND_THE_PROXY}`)).childFrames()[0]!,
  );
  expect(await host.evaluate("origin")).toBe("null");
});

test("a page that may reach only its own origin gets to a relay at another address", async () => {
  const secret = ["--relay-secret", "a relay secret for the tests"];
  const coordinator = await startCoordinator("--no-relay", ...secret);
  tool("lockstride", "relay", "--coordinator", `http://${coordinator}`, ...ON_A_FREE_PORT, ...secret);
  const relays = async () => (await (await fetch(`http://${coordinator}/v1/relays`)).json()).relays;
  await expect.poll(relays, { timeout: 90_000 }).toHaveLength(1);
  const site = await startSite(coordinator, OWN_ORIGIN_ONLY);
  const [, joiner] = await expectToPlay(async () => {
    const page = await openPage(`${site}plain.html${BEHIND_THE_PROXY}`);
    await page.evaluate("void (RTCPeerConnection = undefined)");
    await page.locator("lockstride-menu").evaluate((menu) => {
      Object.assign(menu, { hostOptions: { relay: "allow" }, joinOptions: { relay: "allow" } });
    });
    return page;
  });
  expect(await joiner.evaluate("match.route")).toBe("relayed");
});
