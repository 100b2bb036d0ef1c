import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { emptyFolder, lockstride, ON_A_FREE_PORT } from "../cli/processes.ts";
import { ask, connected } from "./rig.ts";

afterEach(() => void vi.unstubAllEnvs());

test("a coordinator says that it keeps nothing, and stops on a signal with machines connected", async () => {
  const coordinator = lockstride("coordinator", "--trust-proxy", ...ON_A_FREE_PORT);
  const url = `http://${await coordinator.address()}`;
  await coordinator.printed(/WARN ACCOUNTS ARE KEPT IN MEMORY ONLY/);
  expect((await ask({ url }, "v1")).body.login).toBe("required");
  expect((await fetch(url, { headers: { "x-forwarded-for": "nobody" } })).status).toBe(400);
  await connected({ url });
  expect(await coordinator.stop()).toEqual({ code: 0, stdout: expect.stringMatching(/stopped\n$/), stderr: "" });
});

test("a coordinator runs from the environment alone, and logs JSON without its secrets", async () => {
  const steam = { STEAM_API_KEY: "hunter2-steam", STEAM_APP_ID: "480", STEAM_URL: "http://127.0.0.1:1" };
  const place = { PORT: "0", BIND: "127.0.0.1", DATA_DIR: emptyFolder() };
  const issuer = { LOGIN_ISSUER: "http://127.0.0.1:1", LOGIN_AUDIENCE: "game", NO_PASSWORD_SIGN_UP: "true" };
  const variables = {
    ...steam,
    ...issuer,
    ...place,
    LOGIN: "optional",
    LOG_FORMAT: "json",
    SECRET: "hunter2 hunter2 hunter2",
  };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(`LOCKSTRIDE_${name}`, value);
  const coordinator = lockstride("coordinator");
  const url = `http://${await coordinator.address()}`;
  expect((await ask({ url }, "v1")).body).toMatchObject({
    login: "optional",
    steam: true,
    jwt: true,
    passwordSignUp: false,
  });
  const { stdout, stderr } = await coordinator.stop();
  const lines = stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines).toContainEqual(expect.objectContaining({ level: "info", url }));
  expect(lines.at(-1).msg).toBe("stopped");
  expect(stdout + stderr).not.toContain("hunter2");
});

test("a coordinator serves a game's page, but never its own data", async () => {
  const page = emptyFolder();
  const serving = (...flags: string[]) => lockstride("coordinator", "--page", page, ...flags, ...ON_A_FREE_PORT);
  expect(await serving().ended).toMatchObject({ code: 2, stderr: expect.stringContaining("no index.html") });
  writeFileSync(join(page, "index.html"), "the game");
  const [exposed, fine] = [serving("--data-dir", join(page, "data")), serving()];
  expect(await exposed.ended).toMatchObject({ code: 2, stderr: expect.stringContaining("keep --data-dir out") });
  expect(await (await fetch(`http://${await fine.address()}/join/0000-0000-0000`)).text()).toBe("the game");
});
