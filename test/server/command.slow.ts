// `lockstride serve` and `lockstride rcon` as real processes.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { startCoordinator } from "lockstride/server";
import { expect, onTestFinished, test } from "vitest";
import { AS_INSTALLED, CLI, keepingNothing, ON_A_FREE_PORT } from "../cli/processes.ts";
import { entering, folderWith, keyOf, serveCounter, until, warnings } from "./rig.ts";

const SERVE = ["serve", "test/cli/games/counter.ts", ...ON_A_FREE_PORT];

/** With a standard input to type into. */
function run(args: string[], env: Record<string, string> = {}) {
  const child = spawn(process.execPath, [CLI, ...args], {
    env: keepingNothing({ ...process.env, ...AS_INSTALLED, ...env }),
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  const ended = once(child, "close").then(([code]) => ({ code, ...output }));
  async function printed(pattern: RegExp) {
    await until(() => pattern.test(output.stdout) || child.exitCode !== null);
    expect(output.stdout + output.stderr).toMatch(pattern);
    return pattern.exec(output.stdout)![1]!;
  }
  const address = async () => `127.0.0.1:${await printed(/listening on port (\d+)/)}`;
  return { child, ended, printed, address };
}

test("the terminal is a console, and neither its end nor a hang-up stops the server", async () => {
  const { folder } = folderWith();
  const server = run([...SERVE, "--data-dir", folder]);
  const enter = entering(await server.address());
  const ada = await enter("Ada");
  const heard = new Promise((resolve) => ada.on("chat", ({ text }) => resolve(text)));
  server.child.stdin.end("welcome\r\n\n/plyers\n/config set password hunter2\n/ban Eve Spam");
  expect(await heard).toBe("welcome");
  await server.printed(/\/players.*\[admin\] terminal: \/ban Eve Spam\n/s);
  server.child.kill("SIGHUP");
  (await enter("Bo", { password: "hunter2" })).send("add", { amount: 7 });
  await until(() => ada.state.total === 7);
  server.child.kill("SIGTERM");
  const { code, stdout, stderr } = await server.ended;
  expect([code, stderr]).toEqual([0, ""]);
  expect(stdout).not.toContain("hunter2");
  expect(stdout).toContain(`[join] Ada (seat 0): guest, key ${keyOf("Ada")}, from 127.0.0.1\n`);
  warnings();
  expect((await serveCounter({ dataDir: folder })).match.state.total).toBe(7);
});

test("secrets come from the environment, every line of the log is JSON, and lockstride rcon drives it", async () => {
  const settings = { game_password: "from the file", auto_pause: true, allow_commands: "true" };
  const { folder, json } = folderWith({ "server-settings.json": settings });
  const secrets = { LOCKSTRIDE_RCON_PASSWORD: "sword-fish", LOCKSTRIDE_PASSWORD: "open-sesame" };
  const flags = ["--data-dir", folder, "--log-format", "json", "--rcon-port", "0"];
  const server = run([...SERVE, ...flags], { ...secrets, LOCKSTRIDE_AUTO_PAUSE: "false" });
  const enter = entering(await server.address());
  const port = await server.printed(/"rconPort":(\d+)/);
  await expect(enter("Bo Jr", { password: "from the file" })).rejects.toMatchObject({ code: "wrong-password" });
  (await enter("Bo Jr", { password: "open-sesame" })).chat('"}\u001b[2J');
  await server.printed(/"event":"chat"/);
  server.child.stdin.write("/help\n");
  await server.printed(/"event":"reply"/);

  const rcon = (...args: string[]) => run(["rcon", "--port", port, ...args], secrets);
  const flawed = rcon();
  flawed.child.stdin.end("/kick nobody\n/time\n");
  const runs = [rcon("--password", "guess", "/time"), rcon("/players"), rcon("/teleport"), flawed];
  const [wrong, players, unknown, refused] = await Promise.all(runs.map(({ ended }) => ended));
  expect(unknown).toMatchObject({ code: 1, stdout: expect.stringMatching(/^Unknown command/) });
  expect(refused).toMatchObject({ code: 1, stdout: expect.stringMatching(/is not here.*\(tick \d+\)/s) });
  expect(wrong).toMatchObject({ code: 1, stderr: expect.stringMatching(/refused the RCON password/) });
  expect(players).toMatchObject({ code: 0, stdout: expect.stringContaining("Bo Jr") });
  const forms = [[port], ["127.0.0.1", port], ["localhost", "--rcon-port", port]];
  const env = { ...secrets, LOCKSTRIDE_RCON_PORT: port };
  for (const { stdout } of await Promise.all(forms.map((form) => run(["rcon", ...form, "/players"], env).ended))) {
    expect(stdout).toContain("Bo Jr");
  }
  const banning = run(["rcon", `127.0.0.1:${port}`, "/ban", "--ip", "Bo Jr", "too loud"], secrets);
  expect((await banning.ended).code).toBe(0);
  expect(json("server-banlist.json")).toEqual([
    { username: "Bo Jr", scope: "guests", reason: "too loud", address: "127.0.0.1", key: keyOf("Bo Jr") },
  ]);
  await server.printed(/"event":"leave"/);
  const script = rcon();
  script.child.stdin.end("/config get auto-pause\n/quit\n");
  expect(await script.ended).toMatchObject({ code: 0, stdout: expect.stringMatching(/false/) });

  const { code, stdout, stderr } = await server.ended;
  expect([code, stderr]).toEqual([0, ""]);
  expect(stdout).not.toMatch(/sword-fish|open-sesame|guess/);
  const records = stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  for (const record of [
    { level: "warn", msg: expect.stringContaining("allow_commands") },
    { event: "refused", code: "wrong-password" },
    { event: "join", name: "Bo Jr", key: keyOf("Bo Jr") },
    { event: "admin", by: "RCON 127.0.0.1", line: '/ban --ip "Bo Jr" "too loud"', outcome: "done" },
    { event: "leave", reason: "banned" },
    { event: "stopped" },
  ]) {
    expect(records).toContainEqual(expect.objectContaining(record));
  }
});

test("a ban that was confirmed outlasts kill -9", async () => {
  const { folder } = folderWith();
  const server = run([...SERVE, "--data-dir", folder]);
  await server.address();
  server.child.stdin.write(Array.from({ length: 300 }, (_, index) => `/ban p${index}\n`).join(""));
  await server.printed(/\/ban p20\n/);
  server.child.kill("SIGKILL");
  const confirmed = [...(await server.ended).stdout.matchAll(/\/ban (p\d+)\n/g)].map(([, name]) => name);
  const listed = JSON.parse(readFileSync(`${folder}/server-banlist.json`, "utf8"));
  expect(listed.slice(0, confirmed.length)).toEqual(confirmed);
  await expect((await serveCounter({ dataDir: folder })).enter("p20")).rejects.toMatchObject({ code: "banned" });
});

test("a verified game that starts before its coordinator lets no guest in, and prints its code later", async () => {
  const first = await startCoordinator({ port: 0, bind: "127.0.0.1" });
  await first.close();
  const { folder } = folderWith({ "server-settings.json": { require_user_verification: true } });
  const server = run([...SERVE, "--data-dir", folder, "--coordinator", first.url], { XDG_CONFIG_HOME: folder });
  await expect(entering(await server.address())("Ada")).rejects.toMatchObject({ code: "unverified" });
  const second = await startCoordinator({ port: first.port, bind: "127.0.0.1" });
  onTestFinished(() => second.close());
  await server.printed(/invite code (\w{4}-\w{4}-\w{4})\n/);
});

test("a broken file stops the start with its line, and is left as it is", async () => {
  const { folder, text } = folderWith({ "server-banlist.json": '["Eve"\n"Mallory"]' });
  const { code, stderr } = await run([...SERVE, "--data-dir", folder]).ended;
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^error: .*server-banlist.json, line 2: a comma.*\n$/)]);
  expect(text("server-banlist.json")).toBe('["Eve"\n"Mallory"]');
});

test("the manual has every command of /help, and every flag", async () => {
  const manual = readFileSync("docs/reference/server.md", "utf8");
  const help = await (await serveCounter({ dataDir: folderWith().folder })).console("/help");
  const inManual = new Set(manual.match(/(?<=^\|[^|]*`)\/\w+/gm));
  expect([...new Set(help.match(/^\/\w+/gm))].sort()).toEqual([...inManual].sort());
  const { stdout } = await run(["serve", "--help"]).ended;
  const flags = stdout.match(/(?<=^ {2})--[\w-]+/gm)!;
  expect(flags.filter((flag) => !manual.includes(`\`${flag}`))).toEqual([]);
});
