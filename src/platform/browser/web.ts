import { LockstrideError } from "../../base/errors.ts";
import { headersFor, type Web, type WebAnswer } from "../../base/web.ts";
import { openChannel } from "./channel.ts";

export const browserWeb = {
  get base(): string | undefined {
    return globalThis.document?.baseURI;
  },
  get: ask,
  post: ask,
  openChannel,
} satisfies Web;

async function ask(url: string, timeoutMs: number, token?: string, json?: string): Promise<WebAnswer> {
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    const response = await fetch(url, {
      method: json ? "POST" : "GET",
      headers: headersFor(token, json),
      body: json,
      signal,
      credentials: "omit",
      redirect: "error",
    });
    return { status: response.status, body: await response.text() };
  } catch (cause) {
    const fix = "Check the URL and that the server is running. A page served over HTTPS needs an https: one.";
    throw new LockstrideError("unreachable", `Cannot reach ${new URL(url).origin}. ${fix}`, { cause }).with({
      case: "coordinator",
    });
  }
}
