// Made-up and damaged searches, fleet messages and paths, sent to a running coordinator and fleet.

import { expect, onTestFinished, test, vi } from "vitest";
import { webSocketUrl } from "../../src/connect/coordinator-url.ts";
import { fleetAuthorization } from "../../src/coordinator/secret.ts";
import { openChannel } from "../../src/platform/node/web.ts";
import { FLEET_PATH, FROM_FLEET, fromFleet, toFleet } from "../../src/wire/fleet-socket.ts";
import { FROM_SEARCHER, fromSearcher, SEARCH_PATH } from "../../src/wire/search-socket.ts";
import {
  coordinator,
  duel,
  FLEET_SECRET,
  idleProcess,
  namesIn,
  noShow,
  service,
  tempFolder,
  until,
} from "../fleet/rig.ts";
import { invent, mutate, oneOf, seeded } from "./mutate.ts";

const SEARCHES = 50;

idleProcess();

/** Returns the internal errors that were logged. */
function watchLog() {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  return () => warn.mock.calls.map(String).filter((line) => line.includes("ERROR"));
}

test.each([true, false])("a coordinator outlasts made-up searches and fleets (with fleets: %s)", async (hasFleets) => {
  const errors = watchLog();
  const random = seeded(1);
  const { url } = await (hasFleets ? service({}, { limitScale: 10 }) : coordinator({ limitScale: 10 }));
  // Few enough kinds that searches meet each other, and the made-up fleets.
  const common = { game: "word", version: "1", scenario: 0 };
  const headers = { authorization: fleetAuthorization(FLEET_SECRET) };
  function sendTo(path, bytes) {
    const channel = openChannel(
      webSocketUrl(new URL(url), path),
      {
        opened: () => channel.send(bytes),
        message(answer) {
          const { kind, holder } = toFleet.decode(answer) ?? {};
          if (kind === "place")
            channel.send(fromFleet.encode({ ...invent(random, FROM_FLEET.placed), kind: "placed", holder }));
        },
        closed() {},
      },
      headers,
    );
    onTestFinished(() => channel.close());
  }
  const searches = Array.from({ length: SEARCHES }, (_, index) => {
    const request = { ...invent(random, FROM_SEARCHER.search), ...common, token: undefined };
    const status = fromFleet.encode({ ...invent(random, FROM_FLEET.status), ...common, kind: "status" });
    sendTo(FLEET_PATH, index % 2 ? mutate(random, status) : status);
    sendTo(SEARCH_PATH, mutate(random, fromSearcher.encode({ ...request, kind: "search" })));
    const { publicKey, proof, ...wish } = request;
    return noShow(
      url,
      `player ${random.int(0, SEARCHES)}`,
      {},
      { ...wish, rating: oneOf(random, [undefined, -1e9, 5]) },
    );
  });
  await until(() => searches.every(({ waiting, outcome }) => waiting || outcome));
  await until(() => searches.some(({ outcome }) => outcome?.kind));
  const [ada] = await duel(url);
  expect([namesIn(ada), errors()]).toEqual([["Ada", "Bo"], []]);
});

test("a fleet's routes answer any other path with a refusal", async () => {
  const errors = watchLog();
  const random = seeded(1);
  const { fleet } = await service({ dataDir: tempFolder() });
  const names = ["..%2Fresults", "%", "%00.replay", `${"a".repeat(32)}-x.replay`, "__proto__"];
  const statuses = new Set();
  for (let count = 0; count < 100; count++) {
    const name = Buffer.from(mutate(random, new TextEncoder().encode(oneOf(random, names)))).toString("latin1");
    const response = await fetch(`${fleet.url}/replays/${count < names.length ? names[count] : name}`);
    await response.arrayBuffer();
    statuses.add(response.status);
  }
  expect([[...statuses].filter((status) => status !== 400 && status !== 404), errors()]).toEqual([[], []]);
});
