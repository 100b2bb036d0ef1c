// A browser keeps a few identities, and a tab uses one of them for as long as it is in a match. Web Locks are missing on
// plain HTTP, so a tab marks the one that it uses. A crash leaves the mark behind, so a marked one is asked about.

import { bytesToHex } from "@noble/hashes/utils.js";
import type { IdentityWish, RememberedIdentity } from "../../base/platform.ts";
import { MAX_BROWSER_IDENTITIES } from "../../wire/limits.ts";
import { setTimer } from "./timers.ts";

/** In sessionStorage: the secret that this tab used last. It also names the channel. */
const TAB_KEY = "lockstride.identity.1";
const BROWSER_KEY = "lockstride.identities.1";
/** How long a marked identity's tab has to answer, and how long one that picks the same at the same moment has. */
const ANSWER_TIMEOUT_MS = 3000;
const RIVAL_TIMEOUT_MS = 150;
const MAX_PLACES = 8;

let claim: Promise<string> | undefined;
let held: string | undefined;
let users = 0;
let channel: BroadcastChannel | undefined;
/** What storage refused to keep. It lasts as long as the page. */
const unstored = new Map<string, string>();

export async function rememberedIdentity(wish: IdentityWish = {}): Promise<RememberedIdentity> {
  users++;
  claim ??= claimSecret(wish);
  const secret = await claim;
  const kept = adopt(secret, wish.place);
  const others = kept.filter((other) => other !== secret);
  let lastPlace = wish.place;
  let isReleased = false;
  return {
    secret,
    others,
    isLasting: others.length < kept.length && !unstored.has(BROWSER_KEY),
    visit(place) {
      if (place !== lastPlace) adopt(secret, place);
      lastPlace = place;
    },
    release() {
      if (isReleased) return;
      isReleased = true;
      if (--users > 0) return;
      mark(secret, false);
      claim = held = undefined;
    },
  };
}

/** Which of the browser's identities this tab has, or would get now, counting from 0. It is -1 if none is left. */
export function identityNumber(wish: IdentityWish = {}): number {
  const secret = held ?? candidates(wish).find((it) => !isMarked(it));
  const kept = storedIdentities();
  const number = kept.indexOf(secret ?? "");
  return number < 0 && secret ? kept.findIndex((it) => !placesOf(it)) : number;
}

/** Frees the identities of tabs that have crashed or are frozen. */
export async function dropStaleMarks(): Promise<void> {
  const marked = candidates({}).filter((secret) => secret !== held && isMarked(secret));
  await Promise.all(marked.map(async (secret) => (await isInUse(secret, ANSWER_TIMEOUT_MS)) || mark(secret, false)));
}

async function claimSecret(wish: IdentityWish): Promise<string> {
  if (isMarked(candidates(wish)[0]!)) await dropStaleMarks();
  for (const taken = new Set<string>(); ; ) {
    const secret = candidates(wish).find((it) => !taken.has(it) && !isMarked(it)) ?? newSecret();
    taken.add(secret);
    if (await isInUse(secret, RIVAL_TIMEOUT_MS, Math.random())) continue;
    held = secret;
    mark(secret, true);
    write("sessionStorage", TAB_KEY, secret);
    return secret;
  }
}

/** Best first: with a seat in the save, this tab's own, one that has been to that match, and then in their order. */
function candidates({ place, hasSeat }: IdentityWish): string[] {
  const kept = storedIdentities();
  const own = read("sessionStorage", TAB_KEY) || [];
  const visitors = kept.filter((it) => place && placesOf(it)?.includes(place));
  const secrets = [own, visitors, kept].flat();
  return [...new Set([...(hasSeat ? secrets.filter(hasSeat) : []), ...secrets])];
}

/** They are all made at once, so that each tab can name those that later tabs will use. */
function storedIdentities(): string[] {
  const kept = readList(BROWSER_KEY);
  if (kept?.length === MAX_BROWSER_IDENTITIES) return kept;
  const made = Array.from({ length: MAX_BROWSER_IDENTITIES }, newSecret);
  write("localStorage", BROWSER_KEY, JSON.stringify(made));
  return made;
}

/** Its latest matches, by invite code or address. Nothing until it has been used. */
function placesOf(secret: string): string[] | undefined {
  return readList(`${TAB_KEY}.places ${secret}`);
}

/** Notes a use. A secret that only the tab knows replaces the first unused one. */
function adopt(secret: string, place: string | undefined): string[] {
  const kept = storedIdentities();
  if (!kept.includes(secret)) {
    const unused = kept.findIndex((it) => !placesOf(it));
    if (unused < 0) return kept;
    kept[unused] = secret;
    write("localStorage", BROWSER_KEY, JSON.stringify(kept));
  }
  // Under a key of its own, since of two tabs' writes to one key at the same moment only the last stays.
  const places = [...new Set([place ?? [], placesOf(secret) ?? []].flat())].slice(0, MAX_PLACES);
  write("localStorage", `${TAB_KEY}.places ${secret}`, JSON.stringify(places));
  return kept;
}

/** Nothing if there is none yet, or it is damaged. */
function readList(key: string): string[] | undefined {
  try {
    const list: unknown[] = JSON.parse(read("localStorage", key)!);
    return list.every((it) => typeof it === "string") ? list : undefined;
  } catch {
    return undefined;
  }
}

/** Of two tabs that ask with a `lot` at once, the lower one gets the identity. */
function isInUse(secret: string, timeoutMs: number, lot?: number): Promise<boolean> {
  const tabs = otherTabs();
  if (!tabs) return Promise.resolve(false);
  const asking = new AbortController();
  return new Promise<boolean>((resolve) => {
    const hear = ({ data }: MessageEvent): void => {
      const isRival = lot !== undefined && data?.asks === secret && data.lot !== undefined;
      if (data?.has === secret || (isRival && data.lot < lot)) resolve(true);
      else if (isRival) tabs.postMessage({ asks: secret, lot });
    };
    tabs.addEventListener("message", hear, { signal: asking.signal });
    tabs.postMessage({ asks: secret, lot });
    setTimer(timeoutMs, () => resolve(false));
  }).finally(() => asking.abort());
}

function otherTabs(): BroadcastChannel | undefined {
  if (channel) return channel;
  try {
    channel = new BroadcastChannel(TAB_KEY);
  } catch {
    return undefined;
  }
  channel.onmessage = ({ data }) => {
    if (!held || data?.asks !== held) return;
    mark(held, true);
    channel!.postMessage({ has: held });
  };
  addEventListener("pageshow", () => held && mark(held, true));
  addEventListener("pagehide", () => held && mark(held, false));
  return channel;
}

function isMarked(secret: string): boolean {
  return read("localStorage", `${TAB_KEY}.in-use ${secret}`) !== null;
}

function mark(secret: string, isUsed: boolean): void {
  write("localStorage", `${TAB_KEY}.in-use ${secret}`, isUsed ? "" : null);
}

function newSecret(): string {
  return bytesToHex(crypto.getRandomValues(new Uint8Array(32)));
}

function read(area: "localStorage" | "sessionStorage", key: string): string | null {
  try {
    return unstored.get(key) ?? window[area].getItem(key);
  } catch {
    return null;
  }
}

function write(area: "localStorage" | "sessionStorage", key: string, value: string | null): void {
  unstored.delete(key);
  try {
    if (value === null) window[area].removeItem(key);
    else window[area].setItem(key, value);
  } catch {
    // Storage is forbidden, as in a sandboxed frame, or full.
    if (value !== null) unstored.set(key, value);
  }
}
