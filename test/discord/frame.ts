// Discord's side of an Activity in a browser: the client around the frame, the proxy, and its content policy.
import { once } from "node:events";
import { createServer, request as forward, type IncomingMessage, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import type { Frame, Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { sharedBrowser } from "../browser/chromium.ts";
import { type Discord, INSTANCE, type User } from "./stand-in.ts";

/** The one origin on this machine from which the SDK takes messages. The tests have a network of their own. */
const CLIENT_PORT = 3333;
const POLICY = [
  "default-src 'self'",
  "script-src 'self' 'unsafe-eval' blob:",
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' blob: data:",
  "connect-src 'self'",
].join("; ");

/** Runs in the client's page, and answers the SDK. */
function client(): void {
  const { authorize, authenticate } = window as never as Record<string, (argument: unknown) => Promise<unknown>>;
  const commands: Record<string, (args: never) => unknown> = {
    AUTHORIZE: authorize!,
    AUTHENTICATE: authenticate!,
    OPEN_INVITE_DIALOG() {
      document.title = "Invite friends";
      return {};
    },
    CAPTURE_LOG: () => ({}),
  };
  addEventListener("message", async ({ data: [opcode, { cmd, args, nonce }], source, origin }) => {
    const send = (frame: object) => (source as Window).postMessage([1, frame], origin);
    if (opcode === 0) {
      const data = { v: 1, config: { api_endpoint: "//discord.invalid/api", environment: "production" } };
      return send({ cmd: "DISPATCH", evt: "READY", data, nonce: null });
    }
    try {
      send({ cmd, evt: null, data: await commands[cmd]!(args as never), nonce });
    } catch (error) {
      send({ cmd, evt: "ERROR", data: { code: 4000, message: String(error) }, nonce });
    }
  });
}

/** Runs in the frame, which gets no storage, and must not try WebRTC. */
function restrict(): void {
  if (window === top) return;
  const deny = () => {
    throw new DOMException("Access is denied.", "SecurityError");
  };
  for (const name of ["localStorage", "sessionStorage", "indexedDB"])
    Object.defineProperty(window, name, { get: deny });
  window.RTCPeerConnection = new Proxy(Object, { construct: () => [console.error("WebRTC was tried")] }) as never;
  addEventListener("securitypolicyviolation", ({ blockedURI }) => console.error(`blocked:csp ${blockedURI}`));
}

async function listen(server: Server, port: number): Promise<number> {
  await once(server.listen(port, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

/** `mappings` are the portal's: a prefix and its target, the shortest last. `urls` gets those that are asked for. */
function proxy(mappings: Record<string, string>, urls: string[]): Server {
  function onward({ url, method, headers }: IncomingMessage) {
    urls.push(url!);
    const [prefix, target] = Object.entries(mappings).find(([it]) => url!.startsWith(it))!;
    const path = url!.slice(prefix.length).replace(/^\/?/, "/");
    return forward(target + path, { method, headers: { ...headers, host: new URL(target).host } });
  }
  return createServer((request, response) => {
    const call = onward(request).on("error", () => response.destroy());
    request.pipe(call).on("response", (answer) => {
      answer.pipe(response.writeHead(answer.statusCode!, { ...answer.headers, "content-security-policy": POLICY }));
    });
  }).on("upgrade", (request, socket) => {
    const call = onward(request).on("error", () => socket.destroy());
    socket.on("error", () => {});
    call.on("response", () => socket.destroy());
    call.end().on("upgrade", ({ headers }, far, head) => {
      const lines = Object.entries(headers).map((pair) => pair.join(": "));
      socket.write(["HTTP/1.1 101 Switching Protocols", ...lines, "", ""].join("\r\n"));
      socket.write(head);
      far.setNoDelay().on("error", () => socket.destroy());
      socket
        .on("close", () => far.destroy())
        .pipe(far)
        .pipe(socket);
    });
  });
}

/** An uncaught error, a warning of the library, a breach of the policy or a try at WebRTC in any frame fails the test. */
export async function discordApp(discord: Discord, mappings: Record<string, string>) {
  const urls: string[] = [];
  const faults: string[] = [];
  const query = new URLSearchParams({ instance_id: INSTANCE, frame_id: "1", platform: "desktop", guild_id: "2" });
  const source = `http://127.0.0.1:${await listen(proxy(mappings, urls), 0)}/?${query}`;
  const html = `<!doctype html><link rel="icon" href="data:,"><script>(${client})()</script>
    <iframe src="${source}" width="780" height="500" sandbox="allow-scripts allow-same-origin allow-forms"></iframe>`;
  await listen(
    createServer((_, response) => response.writeHead(200, { "content-type": "text/html" }).end(html)),
    CLIENT_PORT,
  );
  onTestFinished(() => expect(faults).toEqual([]));

  /** In a browser profile of that user's own. */
  async function open(who: User): Promise<{ page: Page; frame: Frame }> {
    const context = await (await sharedBrowser()).newContext({ viewport: { width: 800, height: 520 } });
    onTestFinished(() => context.close());
    context.on("weberror", (fault) => faults.push(fault.error().message));
    context.on("console", (line) => /^(lockstride:|blocked:csp|WebRTC)/.test(line.text()) && faults.push(line.text()));
    await context.addInitScript(restrict);
    await context.exposeFunction("authorize", ({ client_id, scope }) => {
      expect(client_id).toBe(discord.options.discordClientId);
      return { code: discord.codeFor(who, scope.join(" ")) };
    });
    await context.exposeFunction("authenticate", ({ access_token }) => {
      expect(discord.tokens.get(access_token)).toBe(who);
      const application = { id: discord.options.discordClientId, name: "Turf", description: "", icon: null };
      const user = { ...who, discriminator: "0", public_flags: 0 };
      return { access_token, user, application, scopes: ["identify"], expires: "2030-01-01T00:00:00Z" };
    });
    const page = await context.newPage();
    await page.goto(`http://localhost:${CLIENT_PORT}/`);
    return { page, frame: page.frames()[1]! };
  }
  return { open, urls };
}
