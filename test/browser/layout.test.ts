// Skirmish and the screens share one window: nothing covers what a player needs, and all of it can be read and hit.
import { expect, test } from "vitest";
import type { Skirmish } from "../../examples/skirmish/page/source.ts";
import { arrive, hostGame, openDeveloperPanel, shared, startDemo } from "./demo.ts";
import { Tab } from "./tab.ts";

declare const match: Skirmish;

const CHAT = "input[placeholder=Message]";
const SCREENS = [
  { width: 1280, height: 720 },
  { width: 1100, height: 640 },
  { width: 820, height: 1100, hasTouch: true },
  { width: 390, height: 780, hasTouch: true },
  { width: 780, height: 390, hasTouch: true },
];

/** Runs in the page. `apart` holds pairs of selectors that must not overlap, and `whole` what must be on the screen. */
function faultsOfLayout({ apart, whole, hasTouch }) {
  const all = [];
  const roots = [document];
  for (const root of roots) {
    for (const element of root.querySelectorAll("*")) {
      if (element.shadowRoot) roots.push(element.shadowRoot);
      if (element.checkVisibility() && element.getBoundingClientRect().width > 1) all.push(element);
    }
  }
  const faults = new Set();
  const boxes = (selector) => {
    const found = all.filter((element) => element.matches(selector));
    if (found.length === 0) faults.add(`${selector} is not shown`);
    return found.map((element) => element.getBoundingClientRect());
  };
  for (const [one, other] of apart) {
    const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    if (boxes(one).some((a) => boxes(other).some((b) => meet(a, b)))) faults.add(`${one} covers ${other}`);
  }
  for (const selector of whole) {
    const isOut = ({ left, top, right, bottom }) => left < 0 || top < 0 || right > innerWidth || bottom > innerHeight;
    if (boxes(selector).some(isOut)) faults.add(`${selector} runs off the screen`);
  }
  for (const element of all) {
    const name = element.ariaLabel ?? (element.textContent.trim().slice(0, 20) || element.id);
    const hasText = [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
    const size = Number.parseFloat(getComputedStyle(element).fontSize);
    if (hasText && size < 11) faults.add(`"${name}" is set in ${size} px`);
    if (!hasTouch || !element.matches("button, select, input:not([type=checkbox])")) continue;
    const { width, height } = element.getBoundingClientRect();
    if (Math.min(width, height) < 32) faults.add(`"${name}" is ${Math.round(width)} by ${Math.round(height)} px`);
  }
  return [...faults];
}

test.each([false, true])(
  "the intro, play and the dialogs fit every screen, and a corrupted host is the one repaired (touch: %s)",
  async (hasTouch) => {
    const screens = SCREENS.filter((screen) => Boolean(screen.hasTouch) === hasTouch);
    const [{ url }, browser] = await Promise.all([startDemo(), shared("Chromium")]);
    const ada = await arrive(browser, url, "Ada", screens[0]);
    const bo = await Tab.open(browser, await hostGame(ada), { width: 400, height: 400 });
    await bo.until(() => "match" in window);
    await bo.read(() => match.ready());

    async function expectToFit(step, apart, whole) {
      for (const screen of screens) {
        await ada.page.setViewport(screen);
        await ada.read(() => new Promise(requestAnimationFrame));
        const faults = await ada.read(faultsOfLayout, { apart, whole, hasTouch });
        expect.soft(faults, `${step} at ${screen.width} by ${screen.height}`).toEqual([]);
      }
    }

    await ada.press("Start");
    await ada.inPlay();
    await ada.read(() => match.pause());
    await ada.find("#skip");
    await expectToFit("intro", [[CHAT, "#skip, #caption"]], ["#skip"]);
    await ada.read(() => match.resume());
    await bo.inPlay();
    for (const tab of [ada, bo]) await tab.read(() => document.getElementById("skip").click());
    await ada.find("#standings");
    await ada.page.keyboard.press("q");
    await ada.find("#card");
    const standings = [".toolbar button", "#standings"];
    await expectToFit("play", [standings, [CHAT, "#card"]], ["#standings", "#card", "#general button"]);

    await openDeveloperPanel(ada);
    await expectToFit("developer", [["#developer", "#standings"]], ["#developer, #developer *"]);
    // By then the friend has a vote.
    await ada.until(() => match.tick > 140);
    await ada.press(/^Corrupt my state/);
    await ada.press("Close");
    await ada.find("dialog");
    await expectToFit("desync", [["dialog, .toast", "#standings"]], [".news"]);
    await ada.find("li, tr, div", /^Ada ?Differs$/);
    await ada.until(() => match.state.armies.get(0).credits < 10_000);
  },
);
