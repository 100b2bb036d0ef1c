import { signUp } from "lockstride";
import { startCoordinator } from "lockstride/server";
import type { Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import {
  buttonOf,
  dialogOf,
  eventually,
  hasStatus,
  hostFrom,
  PASSWORD,
  picture,
  press,
  sees,
  startSite,
} from "./site.ts";

const settings = (page: Page) => page.evaluate(() => [match.invite, match.listing, match.seat, match.speed]);

test("a save waits in a lobby for its player, also after a reload, and the others wait longer for one who drops", async () => {
  const { arrive, joinInNode } = await startSite();
  const ada = await arrive("Ada", { lobby: true, title: "Sunday", password: PASSWORD });
  const enter = (code: string, identity = "laptop") => joinInNode(code, { name: "Bo", identity, password: PASSWORD });
  const first = await enter(await hostFrom(ada, "lobby"));
  for (const text of ["Sunday", "Invite only", "Needs a password"]) await sees(ada, text);
  await ada.evaluate(() => match.setOptions({ goal: 13 }));
  first.ready();
  await sees(ada, "13 is unlucky.");
  await picture(ada, "lobby-objection");
  await ada.evaluate(() => match.setOptions({ goal: 99 }));
  await eventually(() => first.options.goal).toBe(99);
  first.ready();
  await sees(ada, "Everyone is ready.");
  await press(ada, "Start");
  await hasStatus(ada, "running");
  const code = await ada.evaluate(async () => {
    const menu = document.querySelector("lockstride-menu")!;
    const save = await match.save();
    await menu.reset();
    return (await menu.host({ save, visibility: "offline" }))!.invite!;
  });
  expect(code).not.toBe(first.invite);
  await first.leave();
  await ada.reload();
  await sees(ada, "Waiting for Bo.");
  expect(await ada.getByLabel("Invite code").inputValue()).toBe(code);
  await buttonOf(ada, "Start without them").waitFor();
  const bo = await enter(code, "another device");
  await ada.getByLabel(/^Give this seat to/).selectOption({ index: 2 });
  await picture(ada, "saved-lobby");
  await press(ada, "Give seat");
  await eventually(() => bo.absent).toEqual([]);
  bo.ready();
  await sees(ada, "Everyone is ready.");
  await press(ada, "Start");
  await hasStatus(ada, "running");
  expect(bo.seat).toBe(1);

  bo.impair({ loss: 1 });
  await press(ada, "Wait longer for Bo");
  await sees(ada, /Seat held for 2:5\d/);
  await picture(ada, "wait-longer");
  await ada.evaluate(() => match.pause());
  await sees(ada, "Seat held during the pause");
});

test("a successor who is alone keeps the code, the listing, the bans and a pause through a reload, Back and Forward", async () => {
  const { coordinator, hostInNode, joinInNode, openTab, url } = await startSite({ login: "required" });
  const account = await signUp({ coordinator, username: "Ada", password: PASSWORD });
  const ada = await hostInNode({ account, visibility: "public", title: "Sunday" });
  const code = ada.invite!;
  const bo = await openTab(`${url}page.css`);
  await bo.goto(`${url}?join=${code}`);
  await dialogOf(bo, "You are invited to a match").getByLabel("Your name").fill("Bo");
  await bo.keyboard.press("Enter");
  await hasStatus(bo, "running");
  const [banned, kicked] = [{ identity: "Cy" }, { identity: "Di" }];
  for (const [verb, options] of [
    ["ban", banned],
    ["kick", kicked],
  ] as const) {
    await ada.console(`/${verb} #${(await joinInNode(code, { ...options, name: options.identity })).seat}`);
  }
  await ada.console(`/config set password ${PASSWORD}`);
  ada.setSpeed("fast");
  ada.pause();
  await hasStatus(bo, "paused");
  await ada.leave();
  await sees(bo, "You are now the host.");
  const before = [await settings(bo), await bo.evaluate(() => match.tick)];

  await bo.reload();
  await hasStatus(bo, "paused");
  await bo.goBack();
  await bo.goForward();
  await hasStatus(bo, "paused");
  expect([await settings(bo), await bo.evaluate(() => match.tick)]).toEqual(before);
  const password = PASSWORD;
  await expect(joinInNode(code, {})).rejects.toMatchObject({ code: "wrong-password" });
  await expect(joinInNode(code, { ...banned, password })).rejects.toMatchObject({ code: "banned" });
  await expect(joinInNode(code, { ...kicked, password })).rejects.toMatchObject({ code: "kicked" });
  const listed = await fetch(`${coordinator}v1/games?game=tally`, {
    headers: { authorization: `Bearer ${account.token}` },
  });
  expect((await listed.json()).games).toMatchObject([{ invite: code, title: "Sunday" }]);
});

test("a guest who hosts for signed-in players reloads, and a player whose link drops is not told that the host is gone", async () => {
  const { arrive, coordinator, joinInNode } = await startSite();
  const ada = await arrive("Ada", { verifiedOnly: true });
  const code = await hostFrom(ada);
  await ada.reload();
  await hasStatus(ada, "running");
  await expect(joinInNode(code, {})).rejects.toMatchObject({ code: "unverified" });
  const bo = await joinInNode(code, { account: await signUp({ coordinator, username: "Bodil", password: PASSWORD }) });
  // To take over, Bo needs to have heard of his own seat, and so does the coordinator.
  await eventually(() => bo.players[1]?.connected).toBe(true);
  const seatedAt = bo.tick;
  await eventually(() => bo.tick).toBeGreaterThan(seatedAt + 40);
  await ada.reload();
  await hasStatus(ada, "running");
  expect(await ada.evaluate(() => [match.seat, match.master])).toEqual([0, bo.seat]);

  await ada.evaluate(() => match.impair({ loss: 1 }));
  await sees(ada, "The host is still there");
  expect(await ada.getByText("Seat held").count()).toBe(0);
  await picture(ada, "link-down");
});

test("a player whose reload finds nobody there waits for a host who is coming back too", async () => {
  const { hostInNode, openTab, url } = await startSite();
  const server = { dedicated: true, identity: "the same each time", visibility: "invite" } as const;
  // A coordinator that has never heard of the code refuses at once, and one that has would wait for a successor.
  const elsewhere = await startCoordinator({ port: 0, bind: "127.0.0.1" });
  onTestFinished(() => elsewhere.close());
  const code = (await hostInNode({ ...server, coordinator: `http://127.0.0.1:${elsewhere.port}/` })).invite!;
  const bo = await openTab(`${url}page.css`);
  await bo.evaluate((target) => sessionStorage.setItem("lockstride.ui.1.place", JSON.stringify({ target })), code);
  const refused = bo.waitForEvent("websocket").then((socket) => socket.waitForEvent("close"));
  await bo.goto(`${url}?join=${code}`);
  await refused;
  await hostInNode(server);
  await hasStatus(bo, "running");
  expect(await bo.evaluate(() => match.invite)).toBe(code);
});
