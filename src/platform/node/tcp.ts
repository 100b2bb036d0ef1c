import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";

/** Resolves to the port. Without a host it listens on every interface, IPv6 included where there is any. */
export async function listenTcp(server: Server, host: string | undefined, port: number): Promise<number> {
  await once(server.listen({ host, port, exclusive: true }), "listening");
  // A later error is one connection that could not be accepted.
  server.on("error", () => {});
  return (server.address() as AddressInfo).port;
}
