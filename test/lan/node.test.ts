// Everything here is bound to loopback, so no broadcast leaves the computer.

import type { NetworkInterfaceInfo } from "node:os";
import { browse, defineGame, host, join } from "lockstride";
import { startCoordinator } from "lockstride/server";
import { createNetwork } from "lockstride/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { localHosts, subnets } from "../../src/platform/node/interfaces.ts";
import { nodePlatform } from "../../src/platform/node/platform.ts";
import counter from "../cli/games/counter.ts";
import { ON_LOOPBACK, start } from "../cli/processes.ts";

const bind = "127.0.0.1";
/** Other tests host on loopback at the same time. */
const unique = `run-${process.pid}`;
const game = defineGame({ name: unique, version: "1", setup: () => ({}), step() {}, commands: () => ({}) });

async function hosting(options: object, rules: typeof game | typeof counter = game) {
  const match = await host(rules, { port: 0, bind, ...options });
  onTestFinished(() => match.leave());
  return match;
}

test("hosts on one computer are all found, each at its own address", async () => {
  const [a, b, c] = [await hosting({}), await hosting({}), await hosting({ bind: "127.0.0.2" })];
  const entries = await browse(game, { lan: true, bind });
  const addresses = [`${bind}:${a.port}`, `${bind}:${b.port}`, `127.0.0.2:${c.port}`];
  expect(entries.map(({ address }) => address)).toEqual(addresses.sort());
  await (await join(game, entries[2]!, { bind })).leave();
});

test("a coordinator's list and the LAN's are merged, and invite-only matches are in neither", async () => {
  const server = await startCoordinator({ port: 0, bind, login: "optional" });
  onTestFinished(() => server.close());
  const coordinator = `http://${bind}:${server.port}/`;
  const open = await hosting({ title: "Öpen", visibility: "public", coordinator });
  const near = await hosting({ title: "Near" });
  await hosting({ title: "Hidden", visibility: "invite", coordinator });
  const listed = { title: "Öpen", invite: open.invite, coordinator, compatible: true };
  await vi.waitFor(
    async () => expect(await browse(game, { coordinator, search: "open" })).toMatchObject([listed]),
    20_000,
  );
  const both = await browse(game, { coordinator, lan: true, bind });
  expect(both.sort((x, y) => x.title.localeCompare(y.title))).toMatchObject([
    { title: "Near", address: `${bind}:${near.port}` },
    { ...listed, address: `${bind}:${open.port}` },
  ]);
});

const lockstride = (...args: string[]) =>
  start(process.execPath, ["--import", "./test/support/source.mjs", "src/cli/main.ts", ...args]);

test("lockstride browse prints what to join, and a host's text as text", async () => {
  const title = '\u001b]0;x\u0007"\n1.2.3.4:5';
  const match = await hosting({ name: "Ada", title, tags: [unique, "b"], password: "x" }, counter);
  const run = (...flags: string[]) =>
    lockstride("browse", "test/cli/games/counter.ts", "--lan", ...ON_LOOPBACK, "--tag", unique, ...flags).ended;
  const [plain, json] = await Promise.all([run(), run("--tag", "b", "--json")]);
  expect(plain).toEqual({
    code: 0,
    stderr: "",
    stdout:
      `${bind}:${match.port}  "]0;x\\" 1.2.3.4:5"  1/16 players  0 min  password\n` +
      `  tags: "${unique}", "b"\n  players: "Ada"\n`,
  });
  expect(JSON.parse(json.stdout)).toMatchObject([{ address: `${bind}:${match.port}`, players: ["Ada"] }]);
});

test("a search refuses to be bound to IPv6", async () => {
  await expect(browse(game, { lan: true, bind: "::1" })).rejects.toMatchObject({ code: "invalid-address" });
});

test("a socket's local addresses follow its bind", async () => {
  const socket = await nodePlatform.openSocket({ port: 0, bind });
  onTestFinished(() => socket.close());
  expect(socket.localAddresses!()).toEqual([`${bind}:${socket.port}`]);
  const machine = createNetwork().machine("a");
  expect((await machine.openSocket({ port: 1 })).localAddresses!()).toEqual(["a:1"]);
  expect((await machine.openSocket({ port: 2, bind })).localAddresses!()).toEqual([`${bind}:2`]);
});

const interfaceAt = (address: string, netmask = "255.255.255.0") =>
  ({ address, netmask, family: address.includes(":") ? "IPv6" : "IPv4" }) as NetworkInterfaceInfo;

test("local addresses are at most eight, with loopback last and no link-local IPv6", () => {
  const few = ["127.0.0.1", "::1", "fe80::1", "fd00::1", "10.0.0.1"].map((address) => interfaceAt(address));
  expect(localHosts(undefined, few)).toEqual(["10.0.0.1", "fd00::1", "127.0.0.1", "::1"]);
  expect(localHosts("0.0.0.0", few)).toEqual(["10.0.0.1", "127.0.0.1"]);
  const many = [...few, ...Array.from({ length: 9 }, (_, index) => interfaceAt(`10.1.${index}.1`))];
  expect(localHosts(undefined, many).slice(6)).toEqual(["10.1.5.1", "127.0.0.1"]);
});

test("a subnet's broadcast address follows its mask", () => {
  const all = [interfaceAt("192.168.5.9", "255.255.252.0"), interfaceAt("127.0.0.1", "255.0.0.0"), interfaceAt("::1")];
  expect(subnets(undefined, all).map(({ broadcast }) => broadcast)).toEqual(["192.168.7.255", "127.255.255.255"]);
  const [home, ...others] = subnets("192.168.5.9", all);
  expect([home!.contains("192.168.4.0"), home!.contains("192.168.8.0"), others]).toEqual([true, false, []]);
  expect(subnets("10.0.0.1", all)).toEqual([]);
});
