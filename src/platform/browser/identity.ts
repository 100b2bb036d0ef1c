/**
 * One identity per tab. sessionStorage survives a reload, but a duplicated or opened tab starts with a copy of it, and
 * Web Locks, which would tell the two apart, are missing on plain HTTP. So a page marks the secret while it uses it: a
 * marked secret on a page that was not reloaded is a copy. In every other case the page asks the other tabs first.
 */
const SECRET_KEY = "lockstride.identity.1";
const IN_USE_KEY = `${SECRET_KEY}.in-use`;
const ANSWER_TIMEOUT_MS = 150;
const SECRET_BYTES = 32;

let identity: Promise<string> | undefined;

export function rememberedIdentity(): Promise<string> {
  // Where storage is forbidden, as in a sandboxed frame, the identity lasts as long as the page.
  identity ??= claimSecret().catch(newSecret);
  return identity;
}

function newSecret(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(SECRET_BYTES));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

async function claimSecret(): Promise<string> {
  const stored = sessionStorage.getItem(SECRET_KEY);
  const isCopy = sessionStorage.getItem(IN_USE_KEY) !== null && !wasReloaded();
  let secret = stored !== null && !isCopy ? stored : newSecret();

  const tabs = new BroadcastChannel(SECRET_KEY);
  tabs.onmessage = ({ data }) => {
    if (data?.asks === secret) tabs.postMessage({ has: secret });
  };
  if (secret === stored && (await anotherTabHas(secret, tabs))) secret = newSecret();

  const mark = (): void => sessionStorage.setItem(IN_USE_KEY, "");
  sessionStorage.setItem(SECRET_KEY, secret);
  mark();
  addEventListener("pageshow", mark);
  addEventListener("pagehide", () => sessionStorage.removeItem(IN_USE_KEY));
  return secret;
}

/** A page that crashed or was discarded had no chance to remove its mark. */
function wasReloaded(): boolean {
  const [navigation] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  return navigation?.type === "reload" || (document as { wasDiscarded?: boolean }).wasDiscarded === true;
}

function anotherTabHas(secret: string, tabs: BroadcastChannel): Promise<boolean> {
  return new Promise((resolve) => {
    tabs.addEventListener("message", ({ data }) => data?.has === secret && resolve(true));
    tabs.postMessage({ asks: secret });
    setTimeout(resolve, ANSWER_TIMEOUT_MS, false);
  });
}
