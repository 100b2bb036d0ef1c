import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { expectPlayOn, mapGame, mapOf } from "../../match/maps.ts";
import { Site } from "./rig.ts";

const OPTIONS = { lobby: true, content: mapOf(1) };

async function lobby() {
  const site = new Site({}, mapGame);
  await site.start(OPTIONS);
  const [a, b] = [await site.enter("a"), await site.enter("b")];
  await site.network.run(site.server.console("/promote a"));
  await site.advance(300);
  return { site, a, b };
}

async function start(site: Site) {
  await site.until(() => site.matches.every(({ status }) => status === "lobby"));
  for (const match of site.matches) match.ready();
  await site.until(() => site.server.tick > 5);
}

test("a server's admin changes the content, and the server does not start on the old one meanwhile", async () => {
  const { site, a, b } = await lobby();
  a.ready();
  await site.advance(300);
  const changed = a.setContent(mapOf(2));
  expect(() => a.start()).toThrow(/on its way/);
  b.ready();
  await site.network.run(changed);
  await site.advance(1000);
  expect([site.server.status, site.server.players.some(({ ready }) => ready)]).toEqual(["lobby", false]);
  await start(site);
  await expectPlayOn(site, 2);
});

test.each(["kill", "stop"])("a lobby has its new content after a %s at that very moment", async (end) => {
  const { site } = await lobby();
  void site.server.setContent(mapOf(2));
  await site[end]();
  await site.start(OPTIONS);
  expect(site.said).toContain("keeps the content");
  if (end === "stop") site.matches.length = 0;
  await site.enter("c");
  await site.advance(4000);
  await site.network.run(site.server.console("/start"));
  await expectPlayOn(site, 2);
});

test("a snapshot that was on its way to the disk does not bring the old content back", async () => {
  const { site } = await lobby();
  const compacted = site.store.running.writer.compact();
  void site.server.setContent(mapOf(2));
  await compacted;
  await site.kill();
  await site.start(OPTIONS);
  await start(site);
  await expectPlayOn(site, 2);
});

test("a journal that cannot take the new content takes no turn that was played on it", async () => {
  const { site } = await lobby();
  const { folder } = site;
  renameSync(folder, `${folder}-away`);
  void site.server.setContent(mapOf(2));
  await start(site);
  expect(site.said).toContain("The journal cannot be written");
  renameSync(`${folder}-away`, folder);
  await site.kill();
  await site.start(OPTIONS);
  await start(site);
  for (const match of site.matches) match.ticks.clear();
  await expectPlayOn(site, 1);
});

test("a game on another map after a rematch outlasts a crash", async () => {
  const { site, a } = await lobby();
  await start(site);
  a.rematch();
  await site.network.run(a.setContent(mapOf(2)));
  await start(site);
  const { tick, checksum } = site.server;
  await site.kill();
  await site.start(OPTIONS);
  expect(site.server).toMatchObject({ tick, checksum });
  await expectPlayOn(site, 2);
});
