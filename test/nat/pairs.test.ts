import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { KINDS, type Kind } from "./rig/routers.ts";
import { expectRoute, type Peer, play, Stage } from "./rig/stage.ts";

const PLAYING_WITHIN_MS = 2000;

/** A symmetric router's port cannot be known beforehand, and two naive ones each spoil the other's first datagram. */
function isPunchable(...pair: Kind[]): boolean {
  if (pair.includes("UDP blocked")) return false;
  if (pair.includes("full cone") || pair.includes("address-restricted")) return true;
  return !pair.includes("symmetric") && pair.includes("port-restricted");
}

let stage: Stage;
const hosts = new Map<Kind, Peer>();
const guests = new Map<Kind, Peer>();
const cells = new Map<string, string>();

beforeAll(async () => {
  stage = await Stage.open();
  for (const kind of KINDS) for (const peers of [hosts, guests]) peers.set(kind, await stage.player(kind));
});

afterAll(async () => {
  const rows = KINDS.map((host) => [host, ...KINDS.map((guest) => cells.get(`${host}/${guest}`) ?? "")]);
  const table = [["Host \\ joiner", ...KINDS], ["---", ...KINDS.map(() => "---")], ...rows];
  console.log(table.map((row) => `| ${row.join(" | ")} |`).join("\n"));
  await stage.close();
});

test.each(KINDS.flatMap((host) => KINDS.map((guest) => [host, guest])))(
  "host %s, joiner %s",
  async (hostKind, guestKind) => {
    const [host, guest] = [hosts.get(hostKind)!, guests.get(guestKind)!];
    onTestFinished(async () => {
      for (const peer of [guest, host]) await peer.leave().catch(() => {});
    });
    const playingMs = await guest.join(await host.host());
    await play([host, guest]);
    if (isPunchable(hostKind, guestKind)) await expectRoute(guest, "punched");
    const { route } = await guest.view();
    cells.set(`${hostKind}/${guestKind}`, `${route}, ${(playingMs / 1000).toFixed(1)} s`);
    if (route !== "relayed") await stage.playWithoutCoordinator([host, guest]);
    expect(playingMs).toBeLessThan(PLAYING_WITHIN_MS);
  },
);
