import { copyFile, readFile } from "node:fs/promises";
import { signIn, signUp } from "lockstride";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { emptyFolder } from "../../cli/processes.ts";
import {
  buttonOf,
  dialogOf,
  enterCode,
  eventually,
  hasStatus,
  PASSWORD,
  picture,
  press,
  sees,
  startSite,
} from "./site.ts";

const field = (page: Page, label: string) => page.getByLabel(label, { exact: true });
const alerts = (page: Page) => page.locator(".alert:not(:empty)").allTextContents();
/** The screens ask again when their page comes into view, which spares the wait for their next poll. */
const refresh = (page: Page) => page.evaluate(() => void document.dispatchEvent(new Event("visibilitychange")));

async function takeCode(page: Page): Promise<string> {
  const code = await dialogOf(page, "Save your recovery code").getByRole("textbox").inputValue();
  await press(page, "I have saved it");
  return code;
}

test("a password is shown, checked, changed and reset on screen, and a revoked session says so", async () => {
  const { arrive, coordinator } = await startSite();
  const page = await arrive("Nobody");
  await press(page, "Sign in");
  await press(page, "I need an account");
  await sees(page, "At least 8 characters.");
  await field(page, "Username").fill("Bodil");
  await field(page, "Password").fill("short");
  await press(page, "Show");
  expect(await field(page, "Password").getAttribute("type")).toBe("text");
  await press(page, "Create account");
  await sees(page, "A password has 8 to 1000 characters.");
  await picture(page, "sign-up");
  await page.setViewportSize({ width: 740, height: 360 });
  await page.getByRole("dialog").evaluate((dialog) => dialog.scrollTo(0, 0));
  const { y, height } = (await buttonOf(page, "Create account").boundingBox())!;
  expect(y + height, "the main button stays in view on a phone").toBeLessThan(360);
  await press(page, "Hide");
  expect(await field(page, "Password").getAttribute("type")).toBe("password");
  await field(page, "Password").fill(PASSWORD);
  await press(page, "Create account");
  const [file] = await Promise.all([page.waitForEvent("download"), press(page, "Download")]);
  await picture(page, "recovery-code");
  const first = await takeCode(page);
  expect(await readFile(await file.path(), "utf8")).toBe(`Username: Bodil\nRecovery code: ${first}\n`);
  expect(await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]))).not.toContain(first);

  await press(page, "Account");
  await field(page, "Current password").fill("a wild guess");
  await field(page, "New password").fill("battery staple");
  await press(page, "Change password");
  await sees(page, "That password is wrong.");
  await picture(page, "change-password");
  await field(page, "Current password").fill(PASSWORD);
  await press(page, "Change password");
  const second = await takeCode(page);

  const elsewhere = await signIn({ coordinator, username: "Bodil", password: "battery staple" });
  await elsewhere.revokeToken((await elsewhere.tokens()).find(({ current }) => !current)!.id);
  await refresh(page);
  await sees(page, "You have been signed out.");
  expect(await buttonOf(page, "Sign out").count()).toBe(0);
  await eventually(() => alerts(page)).toEqual([]);

  await press(page, "Sign in");
  await press(page, "I forgot my password");
  await field(page, "Username").fill("bodil");
  await field(page, "Recovery code").fill(first);
  await field(page, "New password").fill(PASSWORD);
  await press(page, "Reset password");
  await sees(page, "the recovery code is wrong");
  await picture(page, "reset-password");
  await field(page, "Recovery code").fill(second.toLowerCase());
  await press(page, "Reset password");
  expect(await takeCode(page)).not.toBe(second);
  await expect(signIn(elsewhere)).rejects.toMatchObject({ code: "signed-out" });
});

test("an account from the first release is offered a recovery code until it has one", async () => {
  const dataDir = emptyFolder();
  await copyFile("test/accounts/v1/accounts.sqlite", `${dataDir}/accounts.sqlite`);
  const { arrive, coordinator } = await startSite({ dataDir });
  const page = await arrive("Nobody");
  await press(page, "Sign in");
  await field(page, "Username").fill("Bø");
  await field(page, "Password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await sees(page, "You have no recovery code yet.");
  await picture(page, "no-code");
  await press(page, "Get a code");
  await field(page, "Current password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  const recoveryCode = await takeCode(page);
  await page.getByText("You have no recovery code yet.").waitFor({ state: "hidden" });
  await signIn({ coordinator, username: "Bø", recoveryCode, newPassword: PASSWORD });
});

test("while the coordinator is away nothing stale can be joined, and on its return the menu mends itself", async () => {
  const { arrive, coordinator, hostInNode } = await startSite();
  const [ada, bo] = await Promise.all(
    ["Ada", "Bodil"].map((username) => signUp({ coordinator, username, password: PASSWORD })),
  );
  await ada!.requestFriend("Bodil");
  await bo!.acceptFriend("Ada");
  const hidden = await hostInNode({ account: ada });
  const island = await hostInNode({ visibility: "public", name: "Cyril", title: "Island" });
  const page = await arrive("Nobody");
  await press(page, "Sign in");
  await field(page, "Username").fill("Bodil");
  await field(page, "Password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await sees(page, "In a private match");
  await buttonOf(page, "Join Island").waitFor();
  expect(await page.locator("lockstride-friends").innerText()).not.toContain(hidden.invite);

  let isAway = true;
  await page.route(`${coordinator}**`, (route) => (isAway ? route.abort() : route.continue()));
  await page.routeWebSocket(/./, (socket) => (isAway ? socket.close() : void socket.connectToServer()));
  const away = "The game's online service cannot be reached. Check your connection, or try again later.";
  await eventually(() => refresh(page).then(() => alerts(page))).toEqual([away, away]);
  expect(await page.getByText(/Island|private match/).count()).toBe(0);
  await picture(page, "away");

  await page.reload();
  await enterCode(page, island.invite!);
  await buttonOf(page, "Try again").waitFor();
  expect(await alerts(page)).toEqual([away, away]);
  isAway = false;
  await eventually(() => refresh(page).then(() => alerts(page))).toEqual([]);
  await buttonOf(page, "Sign out").waitFor();
  await picture(page, "back");
  await press(page, "Try again");
  await hasStatus(page, "running");
  expect(island.players.map(({ name }) => name)).toEqual(["Cyril", "Bodil"]);
});
