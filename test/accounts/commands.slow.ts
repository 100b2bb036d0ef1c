import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { host, signIn, signUp } from "lockstride";
import { startCoordinator } from "lockstride/server";
import { expect, onTestFinished, test, vi } from "vitest";
import { AS_INSTALLED, CLI, emptyFolder, lockstride, ON_A_FREE_PORT, ON_LOOPBACK } from "../cli/processes.ts";
import herd from "../fixtures/herd.ts";
import { PASSWORD } from "./rig.ts";

const HERD = "test/fixtures/herd.ts";

function commandLine(coordinator: string, home: string) {
  return async (input: string, ...args: string[]) => {
    const command = [CLI, ...args, "--coordinator", coordinator];
    const child = spawn(process.execPath, command, { env: { ...process.env, ...AS_INSTALLED, XDG_CONFIG_HOME: home } });
    onTestFinished(() => void child.kill("SIGKILL"));
    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
    child.stdin.on("error", () => {}).end(input);
    const [code] = await once(child, "close");
    return `${code} ${output}`;
  };
}

test("every acknowledged sign-up survives kill -9 of two coordinators on one folder, and no secret is logged", async () => {
  const dataDir = emptyFolder();
  const start = () => lockstride("coordinator", ...ON_A_FREE_PORT, "--data-dir", dataDir);
  const processes = [start(), start()];
  const urls = await Promise.all(processes.map(async (process) => `http://${await process.address()}`));
  const acknowledged = [];
  await Promise.all(
    [0, 1, 2, 3].map(async (lane) => {
      for (let count = 0; count < 6 && acknowledged.length < 6; count++) {
        const asking = signUp({ coordinator: urls[lane % 2], username: `p${lane}-${count}`, password: PASSWORD });
        const account = await asking.catch((error) => (acknowledged.length < 6 ? Promise.reject(error) : undefined));
        if (account) acknowledged.push(account);
      }
      for (const process of processes) process.signal("SIGKILL");
    }),
  );
  const outputs = await Promise.all(processes.map((process) => process.ended));
  const files = readdirSync(dataDir).filter((name) => name.startsWith("accounts.sqlite"));
  const onDisk = files.map((name) => readFileSync(join(dataDir, name), "latin1")).join();
  expect(onDisk).toContain("$scrypt$ln=15,r=8,p=3$");
  for (const name of files) expect(statSync(join(dataDir, name)).mode & 0o777).toBe(0o600);
  for (const secret of [PASSWORD, ...acknowledged.map(({ token }) => token)]) {
    expect(JSON.stringify(outputs).includes(secret) || onDisk.includes(secret)).toBe(false);
  }

  const { url: coordinator, close } = await startCoordinator({ port: 0, bind: "127.0.0.1", dataDir });
  onTestFinished(close);
  for (const { username, token } of acknowledged)
    expect(await signIn({ coordinator, token })).toMatchObject({ username });
  const { username } = acknowledged[5];
  expect(await signIn({ coordinator, username, password: PASSWORD })).toMatchObject({ username });
});

test("the command line signs up, keeps the token, finds a friend's match, joins it verified and signs out", async () => {
  const { url: coordinator, close } = await startCoordinator({ port: 0, bind: "127.0.0.1" });
  onTestFinished(close);
  const home = emptyFolder();
  const run = commandLine(coordinator, home);
  expect(await run("", "browse", HERD)).toMatch(/^1 error: .*lockstride login/);
  expect(await run(`\ufeff${PASSWORD}\r\n`, "signup", "Bo")).toMatch(/^0 Signed in .* as Bo\./);
  const logins = join(home, "lockstride", "logins");
  const file = join(logins, readdirSync(logins)[0]);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const { token } = JSON.parse(readFileSync(file, "utf8"));

  const account = await signUp({ coordinator, username: "Ada", password: PASSWORD });
  const match = await host(herd, { account, visibility: "public", port: 0, bind: "127.0.0.1", verifiedOnly: true });
  onTestFinished(() => match.leave());
  await account.requestFriend("Bo");
  expect(await run("", "friends", "accept", "ada")).toMatch(new RegExp(`^0 "Ada"  friend  playing .*${match.invite}`));
  expect(await run("", "browse", HERD, "--friends")).toMatch(/^0 .*friends: "Ada"/s);

  const seen = vi.fn();
  match.on("players", () => match.players.some(({ name, verified }) => name === "Bo" && verified) && seen());
  expect(await run("", "bot", HERD, match.invite!, "--verified", "--seconds", "1", ...ON_LOOPBACK)).toMatch(
    /^0 Bo joined/,
  );
  expect(seen).toHaveBeenCalled();

  expect(await run("", "logout")).toBe("0 Signed Bo out.\n");
  expect(readdirSync(logins)).toEqual([]);
  await expect(signIn({ coordinator, token })).rejects.toMatchObject({ code: "signed-out" });
  expect(await run(PASSWORD, "login", "bo")).toMatch(/^0 Signed in .* as Bo\./);
});

test("the command line prints recovery codes and uses them, also the operator's", async () => {
  const dataDir = emptyFolder();
  const { url: coordinator, close } = await startCoordinator({ port: 0, bind: "127.0.0.1", dataDir });
  onTestFinished(close);
  const run = commandLine(coordinator, emptyFolder());
  const codeIn = (output: string) => /\b(\w{4}-){4}\w{4}\b/.exec(output)![0];
  const first = codeIn(await run(PASSWORD, "signup", "Bo"));
  const second = codeIn(await run(PASSWORD, "account", "recovery-code"));
  expect(await run(`${first}\nsecond password\n`, "recover", "Bo")).toMatch(/^1 error: .*recovery code is wrong/);
  expect(await run(`${second}\r\nsecond password\r\n`, "recover", "Bo")).toMatch(/^0 Signed in .*\nRecovery code: /);

  const { stdout } = await lockstride("reset-password", "bo", "--data-dir", dataDir).ended;
  const account = await signIn({ coordinator, username: "Bo", recoveryCode: codeIn(stdout), newPassword: PASSWORD });
  expect(await account.tokens()).toHaveLength(1);
  expect(await lockstride("reset-password", "bo", "--data-dir", emptyFolder()).ended).toMatchObject({ code: 2 });
});
