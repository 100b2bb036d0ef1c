// What lets a reload return to the same seat. The library keeps the tab's identity; this keeps the way to the match.

import { isRecord } from "../../game/field-spec.ts";
import type { AnyGame } from "../../game/types.ts";
import type { HostOptions, OpenOptions } from "../../options/options.ts";
import type { AnyMatch } from "../events.ts";
import { MatchHistory } from "../kit/match-history.ts";
import { hasState, isMaster } from "../kit/match-screen.ts";
import { type fetchPlaying, whenPlayingIsFetched } from "../library.ts";
import { contentOf } from "./match-content.ts";
import { keep, recall, textOf } from "./storage.ts";

type Hosting = HostOptions<AnyGame>;
type Computer = NonNullable<Parameters<AnyMatch["addComputer"]>[0]>;

/** Options that the menu gives anew. */
const NOT_KEPT = ["account", "admit", "coordinator", "identity", "platform", "relay", "worker"];
const FINAL_CODES = ["closed", "kicked", "banned"];

/** How the player got in. */
export interface Way {
  readonly address?: string | undefined;
  readonly password?: string | undefined;
  readonly spectate?: boolean | undefined;
  readonly hosting?: Hosting | undefined;
  /** Through a queue. */
  readonly isReserved?: boolean | undefined;
}

interface Origin {
  readonly game: AnyGame;
  /** For opening an offline match. */
  readonly network: () => OpenOptions;
  readonly onEnd: () => void;
}

const sessions = new WeakMap<AnyMatch, TabSession>();

/** A tab's stay in a match that a menu made. It does not need that menu to stay in the document. */
export class TabSession {
  private readonly ending = new AbortController();
  /** Aborts when the player has left. */
  readonly ended: AbortSignal = this.ending.signal;

  private invite: string | null = null;
  private hasPlayed: boolean;
  private playing: Awaited<ReturnType<typeof fetchPlaying>> | undefined;

  static of(match: AnyMatch): TabSession | undefined {
    return sessions.get(match);
  }

  constructor(
    readonly match: AnyMatch,
    readonly origin: Origin,
    public way: Way,
  ) {
    sessions.set(match, this);
    MatchHistory.of(match).isReserved = way.isReserved === true;
    this.remember();
    const signal = this.ended;
    this.hasPlayed = hasState(match);
    signal.addEventListener(
      "abort",
      match.on("reset", () => (this.hasPlayed = true)),
    );
    // Now, since a closing page could not wait even for code that has been fetched.
    whenPlayingIsFetched(match, (playing) => (this.playing = playing));
    addEventListener("pagehide", () => this.keepIfHosting(), { signal });
    // The browser may have kept the page alive, and then the match goes on in it.
    addEventListener("pageshow", ({ persisted }) => persisted && match.status !== "closed" && this.remember(), {
      signal,
    });
    const forgetIfFinal = match.on("closed", (_, { code }) => FINAL_CODES.includes(code) && forgetPlace());
    signal.addEventListener("abort", forgetIfFinal);
    // A side that plays on apart after a desync gets a code of its own.
    const followInvite = match.on("players", () => match.invite && match.invite !== this.invite && this.remember());
    signal.addEventListener("abort", followInvite);
    // A spectator who was handed a seat comes back as a player.
    const followSeat = match.on("status", () => {
      if (!this.way.spectate || match.seat === null || match.status === "closed") return;
      this.way = { ...this.way, spectate: false };
      this.remember();
    });
    signal.addEventListener("abort", followSeat);
  }

  opened({ password, ...options }: OpenOptions): void {
    this.way = { password, hosting: { ...this.way.hosting, ...options } };
    this.remember();
  }

  end(): void {
    if (this.ended.aborted) return;
    this.ending.abort();
    forgetPlace();
    this.origin.onEnd();
  }

  private remember(alone?: object): void {
    const { address, password, spectate, isReserved } = this.way;
    this.invite = this.match.invite;
    keep("sessionStorage", "place", { target: address ?? this.match.invite, password, spectate, isReserved, alone });
    if (!alone) showAddress(linkTo(this.match.invite, address));
  }

  /** Without a successor the match ends with the page, so the next page needs all that it takes to host it again. */
  private keepIfHosting(): void {
    const { match, playing } = this;
    const { players } = match;
    if (!playing || !isMaster(match) || match.status === "closed") return;
    const hasSuccessor = players.some(({ seat, connected, computer }) => connected && !computer && seat !== match.seat);
    const { hosting = {}, password } = this.way;
    const lobby = !hasState(match);
    const kept = Object.fromEntries(Object.entries(hosting).filter(([key]) => !NOT_KEPT.includes(key)));
    const profile = players.find(({ seat }) => seat === match.seat)?.profile;
    const waiting = this.hasPlayed ? undefined : hosting.save;
    const beginning = lobby
      ? { options: match.options, profile, save: waiting, content: waiting ? undefined : contentOf(match) }
      : { save: playing.saveNow(match), content: undefined };
    const computers = lobby && !waiting ? players.filter(({ computer }) => computer) : [];
    this.remember({
      game: this.origin.game.name,
      href: location.href,
      hasSuccessor,
      options: { ...kept, ...beginning, password, lobby },
      settings: playing.settingsOf(match),
      computers: computers.map(({ name, profile }) => ({ name, profile })),
    });
  }
}

/** This page's address, made to name a match, or none. */
export function linkTo(code?: string | null, address?: string): string {
  const url = new URL(location.href);
  for (const key of ["join", "server"]) if (url.searchParams.has(key)) url.searchParams.delete(key);
  // A server that was joined by address may have its code from another coordinator than this page's.
  if (address) url.searchParams.set("server", address);
  else if (code) url.searchParams.set("join", code);
  return url.href;
}

export function forgetPlace(): void {
  keep("sessionStorage", "place", null);
  showAddress(linkTo());
}

function showAddress(url: string): void {
  // A frame that was given its page as text may not change its address.
  if (!/^(about|blob|data):/.test(url)) history.replaceState(history.state, "", url);
}

/** The match that the page's address names. */
export function linkedPlace(): (Way & { target: string; isInvite: boolean; isNew: boolean }) | undefined {
  const query = new URLSearchParams(location.search);
  const target = query.get("server") || query.get("join");
  if (!target) return undefined;
  const kept = recall("sessionStorage", "place");
  const way = kept.target === target && {
    password: textOf(kept.password),
    spectate: kept.spectate === true || undefined,
  };
  return { target, isInvite: !query.get("server"), isNew: !way, ...way };
}

/** Whether a queue had put this tab into the match that it was in last. */
export function wasReserved(target: unknown): boolean {
  const kept = recall("sessionStorage", "place");
  return kept.target === target && kept.isReserved === true;
}

/** A match that this tab hosted until its page went. `host` checks all of it. */
export interface AbandonedMatch {
  readonly options: Hosting;
  readonly settings: unknown;
  readonly computers: Computer[];
  /** Another player was there to take it over. */
  readonly hasSuccessor: boolean;
}

/** Only on the page that comes back by a reload, by Back or Forward, or by the match's own link. */
export function abandonedMatch(game: AnyGame): AbandonedMatch | undefined {
  const { alone, target } = recall("sessionStorage", "place");
  if (!isRecord(alone) || alone.game !== game.name) return undefined;
  const [navigation] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  const isSamePage = (alone.href ?? location.href) === location.href;
  const isBack = isSamePage && (navigation?.type === "reload" || navigation?.type === "back_forward");
  if (!isBack && !(target && target === linkedPlace()?.target)) return undefined;
  const computers = Array.isArray(alone.computers) ? alone.computers : [];
  return {
    options: alone.options as Hosting,
    settings: alone.settings,
    computers,
    hasSuccessor: alone.hasSuccessor === true,
  };
}
