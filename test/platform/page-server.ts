import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

/** Serves a page that runs `script`, on loopback, until the test ends. Returns the port. */
export async function servePage(script: string, policy = ""): Promise<number> {
  const server = createServer((request, response) => {
    const isScript = request.url === "/script.js";
    const type = `text/${isScript ? "javascript" : "html"}; charset=utf-8`;
    response.writeHead(200, { "content-type": type, "content-security-policy": policy, connection: "close" });
    response.end(isScript ? script : '<script src="/script.js"></script>');
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}
