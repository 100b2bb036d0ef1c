// The menu with accounts that come from another service.
import { expect, test } from "vitest";
import { issuerStandIn } from "../../accounts/issuer-stand-in.ts";
import { discordStandIn, user } from "../../discord/stand-in.ts";
import { buttonOf, eventually, hasStatus, picture, press, startSite } from "./site.ts";

test("a player signs in with Discord on the way into a match, and no link does that for them", async () => {
  const discord = await discordStandIn();
  const { url, arrive, hostInNode } = await startSite((page) => {
    discord.redirectUris.push(page);
    return { ...discord.options, discordRedirectUri: [page], passwordSignUp: false };
  }, "127.0.0.1");
  const match = await hostInNode({ name: "Bo", verifiedOnly: true });
  const page = await arrive("Nobody");
  await press(page, "Sign in");
  await buttonOf(page, "Sign in with Discord").waitFor();
  await picture(page, "sign-in-discord");
  expect(await buttonOf(page, "I need an account").count()).toBe(0);

  // The player declines.
  await Promise.all([page.waitForEvent("load"), press(page, "Sign in with Discord")]);
  await press(page, "Sign in");
  expect(page.url()).toBe(url);
  await page.route(
    /\/oauth2\/authorize/,
    (route) => {
      const planted = discord.codeFor(user("Eve"), "identify", url);
      return route.fulfill({ status: 302, headers: { location: `${url}?code=${planted}&state=another` } });
    },
    { times: 1 },
  );
  await Promise.all([page.waitForEvent("load"), press(page, "Sign in with Discord")]);
  await page.getByLabel("Your name").waitFor();
  expect(discord.calls).toEqual([]);

  discord.atSite = user("Ada L.", "ada");
  await page.goto(`${url}?join=${match.invite}`);
  await Promise.all([page.waitForEvent("load"), press(page, "Sign in with Discord")]);
  await hasStatus(page, "running");
  expect(match.players[1]).toMatchObject({ name: "ada", verified: true });
  expect(page.url()).toBe(`${url}?join=${match.invite}`);
});

test("the dialog on its own gives the account when the page has come back from Discord", async () => {
  const discord = await discordStandIn();
  discord.atSite = user("Ada");
  const { arrive, coordinator } = await startSite((page) => {
    discord.redirectUris.push(page);
    return { ...discord.options, discordRedirectUri: [page] };
  }, "127.0.0.1");
  const page = await arrive("Nobody");
  // Under another name for the coordinator, so that the menu leaves the answer alone.
  const ask = () =>
    page.evaluate(
      async (url) => {
        const dialog = document.body.appendChild(document.createElement("lockstride-sign-in"));
        dialog.coordinator = url;
        const { account, stay } = (await dialog.ask())!;
        return [account.username, stay];
      },
      coordinator.replace("127.0.0.1", "localhost"),
    );
  void ask().catch(() => {});
  await page.getByLabel("Stay signed in on this device").check();
  await Promise.all([page.waitForEvent("load"), press(page, "Sign in with Discord")]);
  await page.getByLabel("Your name").waitFor();
  expect(await ask()).toEqual(["ada", true]);
});

test("a page hands the menu an account of its own login, which has no password to manage", async () => {
  const issuer = await issuerStandIn();
  const { arrive, coordinator } = await startSite({ loginIssuer: issuer.settings.issuer, loginAudience: "game" });
  const page = await arrive("Nobody");
  const jwt = await issuer.sign({ sub: "1", name: "Ada" });
  await page.evaluate(
    async (options) => {
      document.querySelector("lockstride-menu").account = await lockstride.signIn(options);
    },
    { coordinator, jwt },
  );
  await buttonOf(page, "Sign out").waitFor();
  await eventually(() => buttonOf(page, "Account").count()).toBe(0);
  expect(await buttonOf(page, "Get a code").count()).toBe(0);
  await press(page, "Host a game");
  await press(page, "Host");
  await hasStatus(page, "running");
  expect(await page.evaluate(() => match.players[0])).toMatchObject({ name: "Ada", verified: true });
});
