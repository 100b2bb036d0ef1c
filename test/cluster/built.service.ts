import { signIn, signUp } from "lockstride";
import { expect, onTestFinished, test } from "vitest";
import { lockstride, ON_A_FREE_PORT } from "../cli/processes.ts";
import { startPostgres } from "../support/postgres.ts";
import { startRedis } from "../support/redis.ts";

test("the built command reaches Redis and PostgreSQL, whose drivers are bundled into it", async () => {
  const [redis, postgres] = await Promise.all([startRedis(), startPostgres()]);
  onTestFinished(async () => void (await Promise.all([redis.close(), postgres.close()])));
  const stores = ["--redis", redis.url, "--database", await postgres.newDatabase()];
  const started = () => lockstride("coordinator", ...ON_A_FREE_PORT, ...stores, "--secret", "a secret for the tests");
  const [a, b] = await Promise.all([started().address(), started().address()]);
  const ada = { username: "Ada", password: "a long password" };
  await signUp({ coordinator: `http://${a}`, ...ada });
  expect(await signIn({ coordinator: `http://${b}`, ...ada })).toMatchObject({ username: "Ada" });
});
