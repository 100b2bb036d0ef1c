// Job control needs a real terminal, which util-linux's `script` provides.

import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { AS_INSTALLED, ON_A_FREE_PORT } from "../cli/processes.ts";
import { entering, folderWith, until } from "./rig.ts";

const SERVE = `${process.execPath} dist/cli.js serve test/cli/games/counter.ts ${ON_A_FREE_PORT.join(" ")}`;

test("a server plays on in the background, reads in the foreground, and outlives its terminal", async () => {
  const { path, write, text } = folderWith();
  write("run.sh", `trap : HUP\nsh -c 'echo pid=$$; exec ${SERVE}'\necho $? > ${path("code")}\n`);
  const terminal = spawn("script", ["-qfc", "bash --norc -i", "/dev/null"], {
    env: { ...process.env, ...AS_INSTALLED, HISTFILE: "", LOCKSTRIDE_EPHEMERAL: "true" },
  });
  onTestFinished(() => void terminal.kill("SIGKILL"));
  let screen = "";
  terminal.stdout.setEncoding("utf8").on("data", (output) => (screen += output));
  async function type(keys: string, expected: RegExp) {
    screen = "";
    terminal.stdin.write(keys);
    await until(() => expected.test(screen));
    return expected.exec(screen)!;
  }
  const [, pid, port] = await type(`bash ${path("run.sh")} &\n`, /pid=(\d+).*listening on port (\d+)/s);
  onTestFinished(() => void (existsSync(`/proc/${pid}`) && process.kill(Number(pid), "SIGKILL")));
  const enter = entering(`127.0.0.1:${port}`);

  // The second line lies unread for a second, in which a careless server would take it or be suspended.
  const typeAtTheShell = () => type("sleep 1\necho $((6 * 7))x\n", /42x/);
  await typeAtTheShell();
  await enter("Ada");
  await type("fg\n", /run\.sh/);
  await type("/players\n", /Ada \(online\)/);
  await type("\x1a", /Stopped/);
  await type("bg\n", /run\.sh &/);
  await enter("Bo");
  await typeAtTheShell();
  await type("fg\n", /run\.sh/);
  await type("/players\n", /Bo \(online\)/);

  terminal.kill("SIGKILL");
  await enter("Cy");
  await enter("Di");
  process.kill(Number(pid), "SIGTERM");
  await until(() => existsSync(path("code")) && text("code"));
  expect(text("code")).toBe("0\n");
});
