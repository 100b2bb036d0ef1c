import { expect, onTestFinished, test } from "vitest";
import { ask, coordinator, until } from "../coordinator/rig.ts";
import { namesIn } from "../fleet/rig.ts";
import { startPostgres } from "../support/postgres.ts";
import { startRedis } from "../support/redis.ts";
import { activity, likeAPage, sdkOf } from "./rig.ts";
import { user } from "./stand-in.ts";

likeAPage();

test("an Activity's players meet across a cluster, on another coordinator's relay", async () => {
  const [redis, postgres] = await Promise.all([startRedis(), startPostgres()]);
  onTestFinished(async () => void (await Promise.all([redis.close(), postgres.close()])));
  const shared = { redis: redis.url, database: await postgres.newDatabase(), secret: "the secret of this cluster" };
  const { discord, arrive, play, service } = await activity(shared);
  const relayless = await coordinator({ ...shared, ...discord.options, relay: false });
  await until(async () => (await ask(relayless, "v1/relays")).body.relays.length > 0);
  await arrive(user("Alex", "ada"));
  const late = await play(sdkOf(discord, discord.enter(user("Alex", "bo"))), { coordinator: relayless.url });
  expect(namesIn(late)).toEqual(["Alex", "bo"]);
  expect(await (await fetch(`${service.url}/metrics`)).text()).toMatch(/^lockstride_relay_pipes 1$/m);
});
