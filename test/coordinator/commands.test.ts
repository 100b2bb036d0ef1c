import { expect, test } from "vitest";
import { lockstride, ON_A_FREE_PORT } from "../cli/processes.ts";
import { connected } from "./rig.ts";

const SECRET = ["--relay-secret", "a secret for the tests"];

test("a coordinator is pointed at a relay, and both stop on a signal with machines connected", async () => {
  const relay = lockstride("relay", ...ON_A_FREE_PORT, ...SECRET);
  const relayUrl = `http://${await relay.address()}/`;
  const flags = ["--login", "optional", "--relay", relayUrl, "--trust-proxy"];
  const coordinator = lockstride("coordinator", ...flags, ...ON_A_FREE_PORT, ...SECRET);
  const url = `http://${await coordinator.address()}`;
  expect(await (await fetch(`${url}/v1/relays`)).json()).toMatchObject({ relays: [{ url: relayUrl }] });
  expect((await fetch(url, { headers: { "x-forwarded-for": "nobody" } })).status).toBe(400);
  expect(await (await connected({ url })).client.relayTickets()).toHaveLength(2);
  const stopped = { code: 0, stdout: expect.stringMatching(/stopped\n$/), stderr: "" };
  expect(await Promise.all([relay.stop(), coordinator.stop()])).toEqual([stopped, stopped]);
});
