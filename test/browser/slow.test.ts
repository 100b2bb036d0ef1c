// Tabs whose ticks take longer than the time between two.
import { expect, test } from "vitest";
import type { Skirmish } from "../../examples/skirmish/page/source.ts";
import { BROWSERS } from "./browsers.ts";
import { arrive, begin, hostGame, shared, startDemo } from "./demo.ts";
import { expectInSync, Tab } from "./tab.ts";

declare const match: Skirmish;

const SLOW_TICKS = 60;

/** Runs in the page: makes some ticks take twice their time, and tells what the page saw and got done meanwhile. */
function slowDown(ticks: number) {
  const statuses = new Set<string>();
  let ownTurns = 0;
  const timer = setInterval(() => ownTurns++, 10);
  match.on("status", () => statuses.add(match.status));
  let left = ticks;
  return new Promise<{ statuses: string[]; ownTurns: number }>((resolve) => {
    match.on("tick", () => {
      if (left-- > 0) {
        for (const until = performance.now() + 100; performance.now() < until; );
        return;
      }
      clearInterval(timer);
      resolve({ statuses: [...statuses], ownTurns });
    });
  });
}

test.each(BROWSERS)(
  "in %s a slow guest sees that it is behind, and a slow guest's or host's page still gets its turns",
  async (name) => {
    const [{ url }, browser] = await Promise.all([startDemo(), shared(name)]);
    const ada = await arrive(browser, url, "Ada");
    const bo = await Tab.open(browser, await hostGame(ada));
    await begin(ada, bo);

    for (const tab of [bo, ada]) {
      await tab.page.bringToFront();
      const { statuses, ownTurns } = await tab.read(slowDown, SLOW_TICKS);
      if (tab === bo) expect(statuses).toContain("catching-up");
      expect(statuses).not.toContain("reconnecting");
      expect(ownTurns).toBeGreaterThan(SLOW_TICKS / 4);
      await expectInSync(ada, bo);
    }
  },
  240_000,
);
