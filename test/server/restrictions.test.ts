import { statSync } from "node:fs";
import { startCoordinator } from "lockstride/server";
import { expect, onTestFinished, test } from "vitest";
import { folderWith, LOCAL, serveCounter, warnings } from "./rig.ts";

test("a password from the console outlasts a restart, until the console or the options change it", async () => {
  warnings();
  const { folder, path } = folderWith();
  async function restart(options, work) {
    const server = await serveCounter({ dataDir: folder, ...options });
    await work(server);
    await server.close();
  }
  await restart({}, (server) => server.console('/config set game_password "open sesame"'));
  expect(statSync(path("server-restrictions.json")).mode & 0o077).toBe(0);
  await restart({}, async ({ enter }) => {
    await expect(enter("Eve")).rejects.toMatchObject({ code: "wrong-password" });
    await enter("Ada", { password: "open sesame" });
  });
  await restart({ password: "other" }, ({ enter }) => enter("Ada", { password: "other" }));
  await restart({}, (server) => server.console('/config set password ""'));
  await restart({}, ({ enter }) => enter("Eve"));
});

test("so do required verification and leaving the public list", async () => {
  warnings();
  const coordinator = await startCoordinator({ port: 0, login: "optional", ...LOCAL });
  onTestFinished(() => coordinator.close());
  const options = { dataDir: folderWith().folder, coordinator: coordinator.url, visibility: "public" };
  const first = await serveCounter(options);
  await first.console("/config set require-user-verification true");
  await first.console("/config set visibility.public false");
  await first.close();
  const second = await serveCounter(options);
  await expect(second.enter("Eve")).rejects.toMatchObject({ code: "unverified" });
  expect(await second.console("/config get visibility.public")).toBe("visibility-public: false");
});
