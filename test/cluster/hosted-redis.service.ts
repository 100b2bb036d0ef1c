import dns from "node:dns";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { createServer } from "node:tls";
import { startCoordinator } from "lockstride/server";
import { expect, onTestFinished, test, vi } from "vitest";
import { CLI, emptyFolder, ON_A_FREE_PORT, start } from "../cli/processes.ts";
import { makeCertificate } from "../support/certificate.ts";
import { startRedis } from "../support/redis.ts";

const secret = "a secret of the tests' cluster";

test("a Redis behind a proxy that routes by the name in the TLS handshake is reached, if its certificate is good", async () => {
  const redis = await startRedis();
  onTestFinished(redis.close);
  const { cert, key } = makeCertificate(emptyFolder(), "localhost");
  const proxy = createServer({ cert: readFileSync(cert), key: readFileSync(key) }, (client) => {
    client.on("error", () => {});
    if (client.servername !== "localhost") return void client.destroy();
    client.pipe(connect(redis.port, "127.0.0.1").on("error", () => {})).pipe(client);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  const args = [CLI, "coordinator", ...ON_A_FREE_PORT, "--secret", secret];
  const env = { LOCKSTRIDE_REDIS: `rediss://localhost:${proxy.address().port}` };
  expect((await start(process.execPath, args, undefined, env).ended).stderr).toMatch(/self.signed certificate/);
  await start(process.execPath, args, undefined, { ...env, NODE_EXTRA_CA_CERTS: cert }).address();
  expect(await redis.call("dbsize")).toBeGreaterThan(0);
});

test.each(["[::1]", "six.test"])("a Redis with IPv6 alone is reached as %s", async (host) => {
  const redis = await startRedis(undefined, ["--bind", "::1"]);
  onTestFinished(redis.close);
  // A name that has an AAAA record and no other.
  const { lookup } = dns;
  const spy = vi.spyOn(dns, "lookup").mockImplementation((name, options, answer) => {
    if (name !== "six.test") return lookup(name, options, answer);
    if (options.family === 4) return process.nextTick(answer, new Error("getaddrinfo ENOTFOUND six.test"));
    return lookup("::1", options, answer);
  });
  onTestFinished(() => spy.mockRestore());
  const url = `redis://${host}:${redis.port}`;
  const coordinator = await startCoordinator({ port: 0, bind: "127.0.0.1", secret, redis: url });
  onTestFinished(() => coordinator.close());
  expect((await fetch(`${coordinator.url}/readyz`)).status).toBe(200);
});
