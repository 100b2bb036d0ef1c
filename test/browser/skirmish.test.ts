// The page's own parts: giving orders, the open table, the developer panel, saves and replays.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Replay } from "lockstride";
import { expect, test, vi } from "vitest";
import type game from "../../examples/skirmish/game.ts";
import type { Camera } from "../../examples/skirmish/page/camera.ts";
import { SHORE } from "../../examples/skirmish/page/draw/terrain.ts";
import type { Skirmish } from "../../examples/skirmish/page/source.ts";
import { emptyFolder } from "../cli/processes.ts";
import { arrive, begin, expectBotsToAgree, shared, startDemo } from "./demo.ts";
import { expectInSync, Tab, type TabOptions } from "./tab.ts";

declare const match: Skirmish;
declare const replay: Replay<typeof game>;
declare const camera: Camera;
declare const sent: string[];
declare const said: string[];

const own = (tab: Tab, kind: string) =>
  tab.read((kind) => {
    const things = [...match.state.units.values(), ...match.state.buildings.values()];
    return things.findLast((thing) => thing.owner === match.seat && thing.kind === kind)!;
  }, kind);

async function playAlone(opening: string, options: TabOptions = { height: 800 }) {
  const [{ url }, browser] = await Promise.all([startDemo(), shared("Chromium")]);
  const tab = await arrive(browser, url, "Ada", options);
  await tab.press("Play the computer");
  await tab.choose(/^Start with/, opening);
  await tab.until(() => match.players.length === 2);
  await begin(tab);
  return { tab, browser };
}

test("every order can be given from the page, and none is refused", async () => {
  const { tab } = await playAlone("A full base");
  const { keyboard } = tab.page;
  await tab.read(() => {
    const send = match.send.bind(match) as (name: string, args: unknown) => void;
    Object.assign(window, { sent: [], said: [] });
    new MutationObserver((changes) => {
      for (const { addedNodes } of changes) said.push(...[...addedNodes].map((line) => line.textContent!));
    }).observe(document.getElementById("messages")!, { childList: true });
    Object.assign(match, { send: (name: string, args: unknown) => sent.push(name) && send(name, args) });
    match.on("rejected", ({ reason }) => sent.push(reason));
    match.setSpeed("fastest");
  });
  const home = await own(tab, "headquarters");
  const ahead = (share: number) => ({ x: home.x * share, y: home.y * share });
  for (const label of ["Crawler", "Turret", "Gunship"]) await tab.press(label);
  await (await tab.find("button", "Gunship")).click({ button: "right" });

  const derrick = await tab.read(({ x, y }) => {
    const all = [...match.state.buildings.values()].filter(({ kind }) => kind === "derrick");
    return all.sort((a, b) => Math.hypot(a.x - x, a.y - y) - Math.hypot(b.x - x, b.y - y))[0]!;
  }, home);
  await tab.clickMap(await own(tab, "engineer"));
  // On the minimap, and a few pixels off, as a hand would be.
  const minimap = await tab.find("#minimap");
  const middle = (await minimap.boundingBox())!.width / 2;
  const scale = middle / ((await tab.read(() => match.state.island.radius)) + SHORE);
  const offset = { x: middle + derrick.x * scale + 5, y: middle + derrick.y * scale };
  await minimap.click({ button: "right", offset });
  await keyboard.press("q");
  await tab.clickMap(ahead(0.6), "right");
  for (const key of ["x", "s", "g"] as const) await keyboard.press(key);

  await tab.clickMap(await own(tab, "factory"));
  await tab.find("#card-facts", "Owned by Ada · Built by Ada");
  await tab.clickMap(ahead(0.72), "right");
  await tab.press("Primary");
  await tab.clickMap(await own(tab, "airpad"));
  for (const label of ["Repair", "Power", "Sell"]) await tab.press(label);

  await tab.find("button.ready");
  await tab.find("button", "Fire the Sun Lance");
  // No order runs in a pause, so what the page shows of these is predicted.
  await tab.read(() => match.pause());
  await tab.until(() => match.status === "paused");
  const firstNewId = await tab.read(() => match.state.nextId);
  await tab.press("Turret");
  await tab.clickMap(ahead(0.85));
  await tab.until(() => !document.querySelector("button.ready"));
  const turret = await tab.read((id) => match.predicted.state.buildings.get(id)!, firstNewId);
  await tab.clickMap(turret);
  await tab.until(() => said.includes("The turret takes orders once it is finished."));
  await tab.press("Fire the Sun Lance");
  expect(await tab.read(() => document.getElementById("card")!.hidden)).toBe(true);
  await tab.clickMap(ahead(-1));
  await tab.until(() => said.includes("You fired the Sun Lance."));
  expect(await tab.read(() => match.state.nextId)).toBe(firstNewId);
  await tab.read(() => match.resume());
  await tab.press("Beacon");
  await tab.clickMap(ahead(0.5));
  await tab.press("Ally");

  await tab.until(() =>
    [...match.state.units.values()].some((it) => it.kind === "crawler" && it.owner === 0 && it.task === "idle"),
  );
  await tab.clickMap(await own(tab, "crawler"));
  await tab.press("Deploy");
  await tab.clickMap(derrick);
  await tab.find("#card-facts", "Owned by Ada · Came with the island");

  const orders = ["move", "attack", "stop", "scatter", "deploy", "mission", "sell", "repair", "power", "rally"];
  orders.push("primary", "produce", "cancel", "place", "fire", "ally", "animate");
  expect(new Set(await tab.read(() => sent))).toEqual(new Set(orders));
  expect(await own(tab, "turret")).toMatchObject({ x: turret.x, y: turret.y });
  expect(await tab.read(() => said.filter((line) => line === "You fired the Sun Lance."))).toHaveLength(1);
});

test("on a phone a tap selects and orders and a drag scrolls, and a lone game survives a reload", async () => {
  const { tab } = await playAlone("An outpost", { width: 390, height: 780, hasTouch: true });
  const { touchscreen } = tab.page;
  const tank = await own(tab, "tank");
  const [x, y] = await tab.centreOn(tank);
  await touchscreen.tap(x, y);
  await tab.find("#card-title", /^Tank/);
  await touchscreen.touchStart(x, y);
  await touchscreen.touchMove(x + 100, y);
  await touchscreen.touchEnd();
  await tab.until((x) => camera.x < x - 50, tank.x);
  await touchscreen.tap(...(await tab.centreOn({ x: 0, y: 150 })));
  await tab.until((id) => match.state.units.get(id)!.task === "move", tank.id);
  await tab.press("Select nothing");
  await tab.until(() => document.getElementById("card")!.hidden);
  await tab.find("button.advised", "Barracks");
  await tab.press("Refinery");
  await tab.press("Cancel the last of the structures");
  await tab.until(() => match.state.armies.get(0)!.queues.structures.types.length === 0);

  await tab.page.reload();
  await tab.inPlay();
  expect(await own(tab, "tank")).toMatchObject({ id: tank.id, task: "move" });
});

test("a game begun alone is opened to a friend, saved, loaded and replayed", async () => {
  const { tab, browser } = await playAlone("An outpost");
  await tab.press("Barracks");
  await tab.press("Open to friends");
  await tab.press("Open");
  const link = await (await tab.find("input", "Invite link")).evaluate((input) => input.value);
  const friend = await (await Tab.open(browser, link)).inPlay();
  await friend.until(() => match.state.armies.has(match.seat!));
  await expectInSync(tab, friend);

  const folder = emptyFolder();
  await (await browser.target().createCDPSession()).send("Browser.setDownloadBehavior", {
    behavior: "allow",
    downloadPath: folder,
  });
  async function download(label: string, extension: string): Promise<string> {
    await tab.press("Game");
    await tab.press(label);
    return vi.waitFor(() => join(folder, readdirSync(folder).find((name) => name.endsWith(extension))!), 30_000);
  }
  const tick = await tab.read(() => match.tick);
  const checksum = await tab.checksumAt(tick);
  const [save, recording] = [
    await download("Save the game", ".save"),
    await download("Save the replay so far", ".replay"),
  ];
  await friend.page.close();
  await tab.page.close();

  const later = await arrive(browser, link.split("?")[0]!, "Ada");
  const upload = async (id: string, path: string) => (await later.page.$(`input#${id}-file`))!.uploadFile(path);
  await upload("replay", save);
  await later.find("#file-problem", /not the right kind of file/);
  await upload("replay", recording);
  await later.press("Pause");
  await (await later.find("input", "Position")).evaluate((bar, tick) => {
    bar.value = `${tick}`;
    bar.dispatchEvent(new Event("input"));
  }, tick);
  expect(await later.read(() => [replay.tick, replay.checksum])).toEqual([tick, checksum]);
  await later.press("Close");

  await upload("save", save);
  await later.until(() => "match" in window);
  const loaded = await later.read(() => [match.seat, match.state.armies.get(0)!.queues.structures.types]);
  expect(loaded).toEqual([0, ["barracks"]]);
  await later.find("span", "Not here yet");
  const invitation = await (await later.find("input", "Invite link")).evaluate((input) => input.value);
  const back = await Tab.open(browser, invitation);
  await back.press("Ready");
  await later.find("p", "Everyone is ready.");
  await later.press("Start");
  await back.inPlay();
  expect(await back.read(() => [match.absent, match.state.armies.has(match.seat!)])).toEqual([[], true]);
});

test("at the open table an order shows before a slow link delivers it, a cut heals, and watchers and bots agree", async () => {
  const [{ demo, url, table }, browser] = await Promise.all([startDemo(), shared("Chromium")]);
  const ada = await arrive(browser, url, "Ada");
  await ada.press("Join Open table");
  await ada.inPlay();
  const watcher = await arrive(browser, url, "Bo");
  await watcher.press("Details of Open table");
  await watcher.press("Watch");
  await watcher.inPlay();
  await watcher.find("#advice", "You are watching.");
  await watcher.press("Game");
  expect(await watcher.read(() => document.getElementById("speed")!.checkVisibility())).toBe(false);
  await watcher.press("Back to the battle");
  // Or Space and Enter would open the dialog again.
  await watcher.until(() => document.activeElement === document.body);

  await ada.press("Break things");
  await (await ada.find("input", /^Lag/)).press("End");
  await ada.press("Barracks");
  await ada.until(() => document.querySelector("#make-barracks b")!.textContent === "1" && match.pending.length === 1);
  await (await ada.find("input", /^Lag/)).press("Home");

  await ada.press(/^Cut the connection/);
  await ada.find("h2", "Reconnecting…");
  await ada.press("Reactor");
  await expectBotsToAgree([watcher], 2, table);
  await ada.until(() => match.status === "running" && match.pending.length === 0);
  const queued = await ada.read(() => match.state.armies.get(match.seat!)!.queues.structures.types);
  expect(queued).toEqual(["barracks", "reactor"]);
  await expectInSync(ada, watcher);

  expect((await demo.stop()).stdout).not.toMatch(/\[desync\]/);
  await ada.press("Back to the menu");
  await ada.find("button", "Play the computer");
});
