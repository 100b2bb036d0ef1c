import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

export const steamIdOf = (player: number) => String(76561198000000000n + BigInt(player));

/** Two methods of Steam's Web API on a loopback port. Players are small numbers, and each ticket works once. */
export async function steamStandIn() {
  const [apiKey, appId] = ["0123456789ABCDEF0123456789ABCDEF", 480];
  const tickets = new Map<string, { identity: string; app: number; params: object }>();
  /** A player who is not in here has a private list. */
  const friends = new Map<number, number[]>();
  const calls: string[] = [];
  const trouble: { answer?: (response: ServerResponse) => void } = {};

  function answer(path: string, query: URLSearchParams): [status: number, body?: object] {
    if (query.get("key") !== apiKey) return [403];
    if (path === "/ISteamUserAuth/AuthenticateUserTicket/v1/") {
      const ticket = tickets.get(query.get("ticket")!);
      if (ticket && query.get("appid") !== String(ticket.app)) {
        return [200, { response: { error: { errorcode: 102, errordesc: "Ticket for other app" } } }];
      }
      tickets.delete(query.get("ticket")!);
      const isGood = ticket && (!query.has("identity") || query.get("identity") === ticket.identity);
      const error = { errorcode: 101, errordesc: "Invalid ticket" };
      return [200, { response: isGood ? { params: ticket.params } : { error } }];
    }
    if (path !== "/ISteamUser/GetFriendList/v1/") return [404];
    const list = [...friends].find(([player]) => steamIdOf(player) === query.get("steamid"))?.[1];
    const entries = list?.map((player) => ({ steamid: steamIdOf(player), relationship: "friend", friend_since: 0 }));
    return entries ? [200, { friendslist: { friends: entries } }] : [401];
  }

  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url!, "http://steam");
    calls.push(pathname.split("/")[2]!);
    if (trouble.answer) return trouble.answer(response);
    const [status, body] = answer(pathname, searchParams);
    response.writeHead(status).end(body ? JSON.stringify(body) : `<html>${request.url}</html>`);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());

  return {
    settings: { apiKey, appIds: [appId], url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` },
    ...{ friends, calls, trouble },
    ticketFor(
      player: number,
      { identity = "lockstride", app = appId, owner = player, publisherbanned = false } = {},
    ): Buffer {
      const ticket = randomBytes(240);
      const ids = { steamid: steamIdOf(player), ownersteamid: steamIdOf(owner) };
      tickets.set(ticket.toString("hex"), {
        identity,
        app,
        params: { result: "OK", ...ids, vacbanned: false, publisherbanned },
      });
      return ticket;
    },
  };
}
