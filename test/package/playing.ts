// The project that runtimes.test.ts has installed: its programs, its pages, and two players on them.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, request } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { join } from "node:path";
import { lookup } from "mrmime";
import type { Frame } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { start } from "../cli/processes.ts";

export const project = process.env.INSTALLED_IN!;
const QUIET = { NEXT_TELEMETRY_DISABLED: "1", DENO_NO_UPDATE_CHECK: "1", DO_NOT_TRACK: "1", NO_COLOR: "1" };

export const inProject = (command: string, ...args: string[]) =>
  start(command, args, project, { ...QUIET, NODE_ENV: "production", DENO_DIR: join(project, ".deno") });
export const tool = (name: string, ...args: string[]) => inProject(join(project, "node_modules/.bin", name), ...args);

export async function succeeds(program: ReturnType<typeof start>): Promise<string> {
  const { code, stdout, stderr } = await program.ended;
  expect(code, stdout + stderr).toBe(0);
  return stdout + stderr;
}

/** Serves the project's files to any origin, as a portal does. `/play/` leads to the coordinator at that address. */
export async function startSite(coordinator: string, policy = "") {
  const [host, port] = coordinator.split(":") as [string, string];
  const site = createServer(async (asked, answer) => {
    const { url = "", method, headers } = asked;
    if (url.startsWith("/play/")) {
      const onward = request({ host, port, method, headers, path: url.slice("/play".length) }, (given) =>
        given.pipe(answer.writeHead(given.statusCode!, given.headers)),
      );
      return void asked.pipe(onward.on("error", () => answer.destroy()));
    }
    const path = url.split("?")[0]!;
    const body = await readFile(join(project, path)).catch(() => undefined);
    const common = { "access-control-allow-origin": "*", "content-security-policy": policy };
    answer.writeHead(body ? 200 : 404, { ...common, "content-type": lookup(path) ?? "text/plain" }).end(body);
  });
  site.on("upgrade", ({ url = "", headers }, socket) => {
    const onward = connect(Number(port), host);
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    onward.write(`GET ${url.slice("/play".length)} HTTP/1.1\r\n${lines.join("")}\r\n`);
    for (const end of [socket, onward]) end.on("error", () => end.destroy());
    socket.pipe(onward).pipe(socket);
  });
  await once(site.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void site.close());
  return `http://127.0.0.1:${(site.address() as AddressInfo).port}/`;
}

/** Keeps the match that a page's menu hands over. */
const awaitMatch = (page: Frame) =>
  page.evaluate(() => addEventListener("lockstride-match", ({ detail }) => Object.assign(window, { match: detail })));

export async function expectIn(page: Frame, expression: string, value: unknown): Promise<void> {
  // Without a match, what the page says is the better clue.
  const read = async () =>
    (await page.evaluate(`window.match && ${expression}`)) ??
    page.locator(".alert:not(:empty), dialog[open]").allTextContents();
  await expect.poll(read, { timeout: 90_000 }).toEqual(value);
}

/** By clicking. Resolves to the invite code. */
export async function hostFrom(page: Frame): Promise<string> {
  await awaitMatch(page);
  for (const name of ["Host a game", "Host"]) await page.getByRole("button", { name, exact: true }).click();
  await expectIn(page, "typeof match.invite", "string");
  return page.evaluate("match.invite");
}

/** By the Enter key. */
export async function joinFrom(page: Frame, invite: string): Promise<void> {
  await awaitMatch(page);
  await page.getByLabel("Invite code, link or address").fill(invite);
  await page.getByLabel("Invite code, link or address").press("Enter");
  await expectIn(page, "match.players.length > 1", true);
}
