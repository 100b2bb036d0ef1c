import { reactive } from "@vue/reactivity";
import { host, openReplay, signUp } from "lockstride";
import { startCoordinator } from "lockstride/server";
import { createNetwork } from "lockstride/testing";
import { expect, onTestFinished, test } from "vitest";
import game from "../browser/ui/game.ts";

test("a match and its replay are themselves when read from Vue's reactive state", async () => {
  const network = createNetwork({ seed: 1 });
  const match = await network.run(host(game, { platform: network.machine("a") }));
  await network.advance(500);
  const replay = await openReplay(game, await network.run(match.replay()));
  const store = reactive({ game, match, replay });
  expect(store.game).toBe(game);
  expect(store.match.state).toBe(match.state);
  expect(store.replay.state).toBe(replay.state);
});

test("an account works from Vue's reactive state", async () => {
  const service = await startCoordinator({ port: 0, bind: "127.0.0.1", login: "optional" });
  onTestFinished(() => service.close());
  const coordinator = `http://127.0.0.1:${service.port}/`;
  const store = reactive({ account: await signUp({ coordinator, username: "Ada", password: "a long password" }) });
  expect(await store.account.friends()).toEqual([]);
});
