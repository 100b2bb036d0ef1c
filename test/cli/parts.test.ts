import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, request } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { Command } from "commander";
import { expect, onTestFinished, test, vi } from "vitest";
import { ChecksumHistory, lastCommonTick } from "../../src/cli/checksum-history.ts";
import { inFlags } from "../../src/cli/flags.ts";
import { print, printFailure } from "../../src/cli/output.ts";
import { pageHandler } from "../../src/cli/page.ts";
import { emptyFolder } from "./processes.ts";

test("a message names flags in place of options, but not inside a path or a quotation", () => {
  const command = new Command().option("--results-url <url>").option("--data-dir <folder>").option("--port <number>");
  expect(inFlags('Give resultsUrl (or dataDir), a port and onResult, not "dataDir" in /a/dataDir.', command)).toBe(
    'Give --results-url (or --data-dir), a port and onResult, not "dataDir" in /a/dataDir.',
  );
});

test("the demo serves its page's files and no others", async () => {
  const folder = emptyFolder();
  mkdirSync(join(folder, "page/assets"), { recursive: true });
  expect(() => pageHandler(join(folder, "page"))).toThrow(/npm run build/);
  for (const name of ["page/index.html", "page/assets/a.js", "beside"]) writeFileSync(join(folder, name), name);
  const server = createServer(pageHandler(join(folder, "page"))).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  async function ask(path: string, method = "GET") {
    const options = { host: "127.0.0.1", port: (server.address() as AddressInfo).port, path, method, agent: false };
    const [response] = (await once(request(options).end(), "response")) as [IncomingMessage];
    return [response.statusCode, response.headers["content-type"], (await response.toArray()).join("")];
  }
  expect(await ask("/?name=Ada")).toEqual([200, "text/html; charset=utf-8", "page/index.html"]);
  expect(await ask("/assets/a.js")).toEqual([200, "text/javascript; charset=utf-8", "page/assets/a.js"]);
  for (const path of ["/../beside", "/%2e%2e/beside", "/assets", "/%"]) expect((await ask(path))[0]).toBe(404);
  expect((await ask("/", "POST"))[0]).toBe(405);
});

test("a folder with a page of its own is served at its name, which gets a slash", async () => {
  const folder = emptyFolder();
  mkdirSync(join(folder, "arena"));
  for (const name of ["index.html", "arena/index.html"]) writeFileSync(join(folder, name), name);
  const server = createServer(pageHandler(folder)).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  const site = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const response = await fetch(`${site}/arena?join=CODE`);
  expect([response.url, await response.text()]).toEqual([`${site}/arena/?join=CODE`, "arena/index.html"]);
});

test("others' text cannot steer a terminal or forge a line", () => {
  const lines: unknown[] = [];
  for (const method of ["log", "error"] as const) {
    const spy = vi.spyOn(console, method).mockImplementation((line) => void lines.push(line));
    onTestFinished(() => spy.mockRestore());
  }
  print("Zoë\u001b[2J\r\n\u009b\u202eforged");
  printFailure("one\nerror: \u0007two");
  expect(lines).toEqual(["Zoë[2J forged", "error: one\n  error: two"]);
});

test("bots are compared on the last tick that all of them still remember", () => {
  function history(first: number, last: number): ChecksumHistory {
    const result = new ChecksumHistory();
    for (let tick = first; tick <= last; tick++) result.record(tick, tick);
    return result;
  }
  expect(lastCommonTick([history(0, 12), history(5, 10), history(8, 11)])).toBe(10);
  expect(lastCommonTick([history(0, 10_000), history(0, 10)])).toBeUndefined();
});
