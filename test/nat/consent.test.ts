import { expect, test } from "vitest";
import type { Joining } from "./rig/player.ts";
import { expectRoute, play, Stage } from "./rig/stage.ts";

/** STUN's magic cookie follows the first four bytes of its message. */
const NOT_STUN = "meta l4proto udp @th,96,32 != 0x2112a442";
const NEW_CONNECTION = "tcp flags == syn";
const EVERY_RUNG = /direct: .+ punched: .+ relay: .+/s;

test.concurrent.for<Joining>([{ relay: "never" }, { answer: false }])(
  "with %o nothing is relayed",
  async (options, context) => {
    const stage = await Stage.forTest(context);
    const router = stage.router("symmetric");
    const [host, guest] = await Promise.all([stage.player("symmetric"), stage.player(router)]);
    const invite = await host.host();
    const datagrams = stage.server.count("datagrams", `ip saddr ${router.host} ${NOT_STUN}`);
    const connections = stage.server.count("connections", `ip saddr ${router.host} ${NEW_CONNECTION}`);

    await expect(guest.join(invite, options)).rejects.toMatchObject({
      code: "relay-refused",
      message: expect.stringMatching(EVERY_RUNG),
    });
    expect(await guest.questions()).toBe("answer" in options ? 1 : 0);
    expect((await host.view()).connected).toEqual([0]);
    // The one for signals.
    expect(connections()).toBe(1);
    expect(datagrams()).toBe(0);

    await guest.join(invite, { answer: true });
    await expectRoute(guest, "relayed");
    expect(datagrams()).toBeGreaterThan(0);
  },
);

test.concurrent("a player who needs no relay is not asked", async (context) => {
  const stage = await Stage.forTest(context);
  const peers = await Promise.all([stage.player("naive"), stage.player("port-restricted")]);
  await peers[1].join(await peers[0].host(), { answer: false });
  await play(peers);
  expect(await peers[1].questions()).toBe(0);
});

test.concurrent("when every rung fails, the failure names each", async (context) => {
  const stage = await Stage.forTest(context);
  const router = stage.router("UDP blocked");
  const [host, guest] = await Promise.all([stage.player(router), stage.player("UDP blocked")]);
  const invite = await host.host();
  // The host keeps its connection to the coordinator, and can open none to the relay.
  router.cut(NEW_CONNECTION);
  const failure = await guest.join(invite).catch((error) => error);
  expect(failure).toMatchObject({ code: "unreachable", message: expect.stringMatching(EVERY_RUNG) });
  expect(failure.message).toContain("UDP seems to be blocked");
  await guest.expectCleanExit();
});
