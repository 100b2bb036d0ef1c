import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { startCoordinator } from "lockstride/server";
import { expect, onTestFinished, test } from "vitest";

const run = promisify(execFile);

test.each([
  ["127.0.0.1", "127.0.0.2", "IPv4"],
  ["::1", "::1", "IPv6"],
])("coturn's client learns its address from a coordinator on %s", async (server, client, family) => {
  const coordinator = await startCoordinator({ port: 0, bind: server });
  onTestFinished(() => coordinator.close());
  const { stdout } = await run("turnutils_stunclient", ["-p", `${coordinator.port}`, "-L", client, server], {
    timeout: 20_000,
  });
  expect(stdout).toContain(`${family}. UDP reflexive addr: ${client}:`);
});
