import { signUp } from "lockstride";
import { startCoordinator } from "lockstride/server";
import { expect, onTestFinished, test } from "vitest";
import { folderWith, LOCAL, serveCounter, until, warnings } from "./rig.ts";

async function coordinatorUrl() {
  const coordinator = await startCoordinator({ port: 0, ...LOCAL });
  onTestFinished(() => coordinator.close());
  return `http://127.0.0.1:${coordinator.port}`;
}

test("a LAN server with a coordinator verifies players, and its admin list takes effect", async () => {
  const warned = warnings();
  const coordinator = await coordinatorUrl();
  const account = await signUp({ coordinator, username: "Ada", password: "a long one" });
  const { folder } = folderWith({
    "server-settings.json": { require_user_verification: true },
    "server-adminlist.json": ["ada"],
  });
  const { enter } = await serveCounter({ coordinator, visibility: "lan", dataDir: folder });
  await expect(enter("Ada")).rejects.toMatchObject({ code: "unverified" });
  const ada = await enter("Ada", { account });
  expect([ada.players, warned]).toMatchObject([[{ verified: true, admin: true }], []]);
});

test("a server says so, once, when the coordinator refuses it after the start", async () => {
  const warned = warnings();
  const server = await serveCounter({ coordinator: await coordinatorUrl() });
  await server.console("/config set visibility-public true");
  await until(() => warned.length > 0);
  await server.enter("Bo");
  expect(warned).toEqual([expect.stringMatching(/The coordinator refused this match: .*account/)]);
});
