import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import type { Router } from "./rig/network.ts";
import { expectRoute, meet, millisecondsOf, type Peer, play, Stage, until } from "./rig/stage.ts";

const PROGRAMS = ["Chromium", "Firefox", "Node"] as const;
const STANDBY_LINKS_MS = 2000;
const PLAYING_ON_WITHIN_MS = 5000;

// Browsers are slow to start, so the tests share them. Each has a router of its own.
let stage: Stage;
const routers = {} as Record<(typeof PROGRAMS)[number], Router>;
const peers = {} as Record<(typeof PROGRAMS)[number], Peer>;

beforeAll(async () => {
  stage = await Stage.open();
  for (const program of PROGRAMS) {
    routers[program] = stage.router("port-restricted");
    peers[program] = await stage.player(routers[program], program);
  }
});
afterAll(() => stage.close());

/** Has the joiner play by that route, and both leave. */
async function expectMeeting(host: Peer, guest: Peer, route: "direct" | "punched" | "relayed"): Promise<void> {
  try {
    const playingMs = await guest.join(await host.host());
    await expectRoute(guest, route);
    if (route === "relayed") await play([host, guest]);
    else await stage.playWithoutCoordinator([host, guest]);
    console.log(`Playing after ${Math.round(playingMs)} ms.`);
  } finally {
    for (const peer of [guest, host]) await peer.leave().catch(() => {});
  }
}

// Between these routers a punch works only by what the coordinator's STUN told each side.
test.each(PROGRAMS.flatMap((host) => PROGRAMS.filter((guest) => guest !== host).map((guest) => [host, guest])))(
  "%s hosts and %s joins across two routers",
  (host, guest) => expectMeeting(peers[host], peers[guest], "punched"),
);

test.each(["Chromium", "Firefox"] as const)("%s and Node behind one router meet directly", async (browser) => {
  const neighbour = await stage.player(routers[browser]);
  await expectMeeting(peers[browser], neighbour, "direct");
  await expectMeeting(neighbour, peers[browser], "direct");
  await neighbour.expectCleanExit();
});

test("browsers are relayed while UDP is blocked, and punched afterwards", async () => {
  const pair = [peers.Chromium, peers.Firefox] as const;
  routers.Firefox.become("UDP blocked");
  onTestFinished(async () => {
    routers.Firefox.become("port-restricted");
    for (const peer of pair.toReversed()) await peer.leave();
  });
  await meet(...pair);
  await expectRoute(peers.Firefox, "relayed");
  routers.Firefox.become("port-restricted");
  await expectRoute(peers.Firefox, "punched");
  await stage.playWithoutCoordinator(pair);
});

test("a browser behind a symmetric router is punched to one behind an address-restricted one", async () => {
  routers.Chromium.become("symmetric");
  routers.Firefox.become("address-restricted");
  onTestFinished(() => {
    for (const router of [routers.Chromium, routers.Firefox]) router.become("port-restricted");
  });
  await expectMeeting(peers.Firefox, peers.Chromium, "punched");
});

test.each([
  ["on the open internet", undefined, "direct"],
  ["behind a router", "port-restricted", "relayed"],
] as const)("a Node host %s without WebRTC meets a browser by WebSocket, and exits", async (_, kind, route) => {
  const host = await stage.player(kind, "Node without WebRTC");
  await expectMeeting(host, peers.Chromium, route);
  await host.expectCleanExit();
});

test("Node exits after its WebRTC matches", async () => {
  await expectMeeting(peers.Node, peers.Chromium, "punched");
  await peers.Node.expectCleanExit();
});

test("a browser takes over from a browser, and the code follows", async () => {
  const host = await stage.player(routers.Firefox, "Chromium");
  const late = await stage.player("port-restricted");
  const rest = [peers.Firefox, peers.Chromium];
  const invite = await meet(host, ...rest);
  // Browsers hide their own addresses behind names, which only a neighbour can look up.
  await expectRoute(peers.Firefox, "direct");
  await sleep(STANDBY_LINKS_MS);
  await host.machine.kill();
  const playingMs = await millisecondsOf(() => play(rest));
  console.log(`Playing on after ${playingMs} ms.`);
  expect(playingMs).toBeLessThan(PLAYING_ON_WITHIN_MS);
  await expectRoute(peers.Chromium, "punched");

  await late.join(invite);
  for (const view of await play([...rest, late])) expect(view).toMatchObject({ master: 1, invite });

  // The last of them is left alone, and has only the coordinator's word.
  await late.leave();
  await until(rest, ({ connected }) => connected.join() === "1,2");
  await peers.Firefox.machine.kill();
  const aloneMs = await millisecondsOf(() => play([peers.Chromium]));
  console.log(`Playing on alone after ${aloneMs} ms.`);
  expect(aloneMs).toBeLessThan(PLAYING_ON_WITHIN_MS);
});
