import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { folderWith, serveCounter, warnings } from "./rig.ts";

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
