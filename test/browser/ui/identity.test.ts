import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { openWindow } from "../chromium.ts";
import { buttonOf, eventually, hasStatus, hostFrom, picture, press, sees, startSite } from "./site.ts";

async function seatOf(page: Page): Promise<string> {
  await hasStatus(page, "running");
  return page.evaluate(() => `${match.seat} ${match.players.find(({ seat }) => seat === match.seat)!.name}`);
}

test("each of two tabs comes back to its own seat and name, and a ban covers both until it is lifted", async () => {
  const { arrive, hostInNode, openTab, url } = await startSite();
  const host = await hostInNode({ name: "Host" });
  const link = `${url}?join=${host.invite}`;
  const follow = async (name: string) => {
    const page = await arrive(name);
    await page.goto(link);
    return [page, await seatOf(page)] as const;
  };
  const [[ada, first], [bo, second]] = [await follow("Ada"), await follow("Bo")];
  expect([first, second]).toEqual(["1 Ada", "2 Bo"]);
  await Promise.all([ada.close(), bo.close()]);

  const again = await openTab(link);
  expect(await seatOf(again)).toBe("1 Ada");
  const beside = await openTab(url);
  await eventually(() => beside.getByLabel("Your name").inputValue()).toBe("Bo");
  await beside.goto(link);
  expect(await seatOf(beside)).toBe("2 Bo");
  expect(host.players).toHaveLength(3);

  await host.console("/ban #2 twice");
  for (const page of [again, beside]) await hasStatus(page, "closed");
  const third = await openTab(link);
  await sees(third, /banned.*twice/);
  await host.console("/unban Bo");
  await third.goto(link);
  expect(await seatOf(third)).toBe("1 Ada");
});

test("an admin hands a seat to another device, moderates a spectator and lifts a ban, and all are told", async () => {
  const { arrive, joinInNode, url } = await startSite();
  const ada = await arrive("Ada");
  const code = await hostFrom(ada);
  async function onNewDevice(): Promise<Page> {
    const page = await (await openWindow())(`${url}?join=${code}`);
    await page.getByRole("dialog").getByLabel("Your name").fill("Bo");
    await page.keyboard.press("Enter");
    return page;
  }
  const lost = await onNewDevice();
  expect(await seatOf(lost)).toBe("1 Bo");
  await lost.close();
  const bo = await onNewDevice();
  expect(await seatOf(bo)).toBe("2 Bo (2)");
  await sees(ada, "Bo (2) joined.");
  const watch = () => joinInNode(code, { name: '"Wu" #1', spectate: true, identity: "the same each time" });
  const wu = await watch();
  await sees(bo, '"Wu" #1 is watching.');

  await press(ada, "Players");
  await sees(ada, "No signal");
  await press(ada, "Actions for Bo");
  const panel = ada.locator("lockstride-players");
  await panel.getByLabel("Give this seat to…").selectOption("Bo (2)");
  await picture(ada, "hand-over");
  await panel.getByRole("button", { name: "Give seat" }).click();
  await eventually(() => seatOf(bo)).toBe("1 Bo");
  await sees(bo, "Bo was given the seat");

  await press(bo, "Players");
  await sees(bo, "Watching (1)");
  expect(await buttonOf(bo, 'Actions for "Wu" #1').count()).toBe(0);
  expect(await bo.getByText("Banned players").count()).toBe(0);
  await ada.getByText("Banned players").click();
  await sees(ada, "Nobody is banned.");
  await press(ada, 'Actions for "Wu" #1');
  await press(ada, "Mute");
  await bo.getByRole("img", { name: "Muted" }).waitFor();
  await ada.getByLabel("Reason").fill("<b>spoilers</b>");
  await picture(ada, "spectator");
  await press(ada, "Ban");
  await sees(bo, '"Wu" #1 was banned.');
  await eventually(() => wu.status).toBe("closed");
  await ada.locator("lockstride-bans").getByText("<b>spoilers</b>").waitFor();
  await picture(ada, "bans");
  await press(ada, 'Unban "Wu" #1');
  await sees(ada, "Nobody is banned.");
  const back = await watch();
  expect(back.status).toBe("running");

  await ada.getByText("Players who have left").click();
  await panel.getByLabel("Whose seat?").selectOption("Bo (2)");
  await panel.getByLabel("Give this seat to…").selectOption('"Wu" #1');
  await picture(ada, "former-seat");
  await panel.getByRole("button", { name: "Give seat" }).click();
  await eventually(() => back.seat).toBe(2);
  await sees(ada, "Nobody has left.");
});
