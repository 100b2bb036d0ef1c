import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { expectRoute, meet, millisecondsOf, play, Stage, until } from "./rig/stage.ts";

const PORT = 7340;
const NEW_PORTS = "20000-20999";

test.concurrent("a host is told how reachable it is, and an open or forwarded port is reached directly", async (context) => {
  const stage = await Stage.forTest(context);
  const forwarding = stage.router("symmetric");
  const [open, forwarded, restricted, guest] = await Promise.all([
    stage.player(undefined),
    stage.player(forwarding),
    stage.player("address-restricted"),
    stage.player("symmetric"),
  ]);
  forwarding.forward(PORT, forwarded.machine);
  const hosts = [open, forwarded, restricted];
  const invites = await Promise.all(hosts.map((host) => host.host({ port: PORT })));
  await until(hosts, ({ reachability }) => reachability !== "unknown");
  const seen: string[][] = [];
  for (const [index, host] of hosts.entries()) {
    await guest.join(invites[index]!);
    seen.push([(await host.view()).reachability, (await guest.view()).route]);
    await guest.leave();
  }
  expect(seen).toEqual([
    ["direct", "direct"],
    ["direct", "direct"],
    ["behind-router", "punched"],
  ]);
});

test.concurrent("two players behind one router meet on their own network", async (context) => {
  const stage = await Stage.forTest(context);
  const router = stage.router("symmetric");
  const peers = await Promise.all([stage.player(router), stage.player(router)]);
  await meet(...peers);
  expect((await peers[1].view()).route).toBe("direct");
  router.cut('iifname "wan"');
  await play(peers);
});

test.concurrent("several players behind one router all reach a host elsewhere", async (context) => {
  const stage = await Stage.forTest(context);
  const router = stage.router("port-restricted");
  const peers = await Promise.all([stage.player("port-restricted"), stage.player(router), stage.player(router)]);
  const invite = await peers[0].host();
  await Promise.all(peers.slice(1).map((guest) => guest.join(invite)));
  for (const guest of peers.slice(1)) await expectRoute(guest, "punched");
  await stage.playWithoutCoordinator(peers);
});

test.concurrent("two routers in a row on both sides are punched", async (context) => {
  const stage = await Stage.forTest(context);
  const doubled = () => stage.player(stage.router("port-restricted", stage.router("port-restricted")));
  const peers = await Promise.all([doubled(), doubled()]);
  await meet(...peers);
  await expectRoute(peers[1], "punched");
  await stage.playWithoutCoordinator(peers);
});

test.concurrent("a punch gets through 10% loss each way", async (context) => {
  const stage = await Stage.forTest(context);
  const routers = [stage.router("port-restricted"), stage.router("port-restricted")] as const;
  for (const router of routers) router.cut('iifname "wan" meta l4proto udp numgen inc mod 10 == 0');
  const peers = await Promise.all([stage.player(routers[0]), stage.player(routers[1])]);
  await meet(...peers);
  await expectRoute(peers[1], "punched");
  await stage.playWithoutCoordinator(peers);
});

test.concurrent("two homes behind one provider's router, which does not loop back, are relayed", async (context) => {
  const stage = await Stage.forTest(context);
  const provider = stage.router("port-restricted");
  const home = () => stage.player(stage.router("port-restricted", provider));
  const peers = await Promise.all([home(), home()]);
  await meet(...peers);
  await expectRoute(peers[1], "relayed");
});

test.concurrent("IPv6 passes two firewalls, and is relayed where UDP is blocked", async (context) => {
  const stage = await Stage.forTest(context, "IPv6");
  const peers = await Promise.all([stage.player("port-restricted"), stage.player("port-restricted")]);
  for (const { machine } of peers) machine.ip(`address del ${machine.host}/24 dev wan`);
  await meet(...peers);
  await stage.playWithoutCoordinator(peers);

  const blocked = await stage.player("UDP blocked");
  await blocked.join((await peers[0].view()).invite!);
  await expectRoute(blocked, "relayed");
  await play([...peers, blocked]);
});

test.concurrent("a relayed link moves to a punched route once the firewall opens, and loses no command", async (context) => {
  const stage = await Stage.forTest(context);
  const router = stage.router("UDP blocked");
  const peers = await Promise.all([stage.player("port-restricted"), stage.player(router)]);
  await meet(...peers);
  expect((await peers[1].view()).route).toBe("relayed");
  router.become("port-restricted");
  const movedMs = await millisecondsOf(async () => {
    while ((await play(peers))[1]!.route === "relayed");
  });
  console.log(`Off the relay after ${movedMs} ms.`);
  expect((await peers[1].view()).route).toBe("punched");
  await stage.playWithoutCoordinator(peers);
});

test.concurrent("a punched link falls back to the relay when the firewall closes", async (context) => {
  const stage = await Stage.forTest(context);
  const router = stage.router("port-restricted");
  const peers = await Promise.all([stage.player("port-restricted"), stage.player(router)]);
  await meet(...peers);
  await expectRoute(peers[1], "punched");
  router.become("UDP blocked");
  for (const view of await play(peers)) expect(view.master).toBe(0);
  await expectRoute(peers[1], "relayed");
});

test.concurrent.for([
  ["joiner", "full cone"],
  ["joiner", "port-restricted"],
  ["host", "port-restricted"],
] as const)("the %s's mapping expires in mid-match, facing a %s router", async ([who, otherKind], context) => {
  const stage = await Stage.forTest(context);
  const [router, other] = [stage.router("port-restricted"), stage.router(otherKind)];
  const peers = await Promise.all([
    stage.player(who === "host" ? router : other),
    stage.player(who === "host" ? other : router),
  ]);
  router.keepMappingsFor(1);
  await meet(...peers);
  const fromNewPorts = other.count("moved", `ip saddr ${router.host} udp sport ${NEW_PORTS}`);
  // A short outage outlasts every mapping, and the new ones get other ports.
  router.cut("meta l4proto udp");
  await sleep(1300);
  router.keepMappingsFor(30);
  router.become("port-restricted", NEW_PORTS);
  console.log(`Playing again after ${await millisecondsOf(() => play(peers))} ms.`);
  await until([peers[1]], ({ route }) => route !== "relayed");
  await stage.playWithoutCoordinator(peers);
  expect(fromNewPorts()).toBeGreaterThan(0);
  for (const peer of peers) expect(await peer.view()).toMatchObject({ master: 0, connected: [0, 1] });
});

test.concurrent.for(["joiner", "host"])("the %s's public address changes in mid-match", async (who, context) => {
  const stage = await Stage.forTest(context);
  const routers = [stage.router("port-restricted"), stage.router("port-restricted")] as const;
  const peers = await Promise.all([stage.player(routers[0]), stage.player(routers[1])]);
  await meet(...peers);
  routers[who === "host" ? 0 : 1].renumber();
  // For the coordinator such a host is gone, so it may come back as a follower.
  await until([peers[1]], ({ outages }) => outages > 0);
  const [back] = await until([peers[1]], ({ status, connected }) => status === "running" && connected.length === 2);
  await until(peers, ({ status, epoch }) => status === "running" && epoch === back!.epoch);
  if (who === "joiner") expect(back!.master).toBe(0);
  await expectRoute(peers[1], "punched");
  await stage.playWithoutCoordinator(peers);
});
