// The public options of `host`, `join` and `match.open`.

import type { PlatformHandle } from "../base/platform.ts";
import type { Credentials } from "../connect/account-requests.ts";
import type { RelayPolicy } from "../connect/relay-consent.ts";
import type { AnyGame, OptionsOf, ProfileOf } from "../game/types.ts";
import type { Admit } from "../lockstep/shared/admit.ts";

/** How a machine gets onto the network. */
export interface NetworkOptions {
  /** What players must know to get in. */
  password?: string | undefined;
  /** Node: the interface to listen on. Default: all of them. */
  bind?: string | undefined;
  /** The URL of a coordinator, for invite codes, the game list and getting through routers. No other is contacted. */
  coordinator?: string | URL | undefined;
  /** What `signIn` or `signUp` returned. The player goes by its username, and its coordinator is the default one. */
  account?: Credentials | undefined;
  /**
   * Whether traffic may go through the coordinator's relay when no other route works: a function that asks the player,
   * which is called once at most; "never"; or "allow" (default), where the game consents for them.
   */
  relay?: RelayPolicy | undefined;
}

/** What `match.open` takes, and `host` too. */
export interface OpenOptions extends NetworkOptions {
  /**
   * "lan" is found by a LAN search and joined by address. "invite" has an invite code and is in no list. "public" has a
   * code and is in both lists. Default "invite" with a coordinator, else "lan".
   */
  visibility?: "lan" | "invite" | "public" | undefined;
  /** Node: one number for UDP and WebSocket. Default 7340; 0 picks a free one. */
  port?: number | undefined;
  /** The match's name in lists of games. Default: the host's name. */
  title?: string | undefined;
  /** A longer text for lists of games. */
  description?: string | undefined;
  /** Keywords for lists of games. */
  tags?: readonly string[] | undefined;
  /** How many seats can be held at once, computer players' included. Default 16. */
  maxPlayers?: number | undefined;
  /** Refuses guests: players and spectators whose name no account vouches for. Needs a coordinator. */
  verifiedOnly?: boolean | undefined;
  /** Lets the friends of those who play see and join an invite-only match. A public one they always can. */
  showToFriends?: boolean | undefined;
}

/** A page's `Worker`, or one from `node:worker_threads`. */
export interface RulesWorker {
  postMessage(message: unknown, transfer: never): void;
}

/** What `host` and `join` have in common. */
export interface MachineOptions<G extends AnyGame> extends NetworkOptions {
  /** The player's name, of up to 32 characters. A name that is taken gets a number added. Default "Player". */
  name?: string | undefined;
  /** The player's choices, by the game's `profile`. What is left out takes its default. */
  profile?: Partial<ProfileOf<G>> | undefined;
  /** Node: where the identity key, saves, replays and desync reports live. Without it nothing is written. */
  dataDir?: string | undefined;
  /**
   * A secret string that stands for this player: whoever knows it can take the seat. Default: the one in `dataDir`,
   * else a new one; in a browser, one for each tab that survives a reload.
   */
  identity?: string | undefined;
  /**
   * What `match.predicted` shows. `true` runs the game ahead, so that this player's input shows in the next tick, and
   * rolls back when that proves wrong. "commands", for large worlds, adds this player's pending commands and no ticks.
   */
  predict?: boolean | "commands" | undefined;
  /**
   * A worker whose script calls `runRules` from `lockstride/worker`. The rules run there, and the page reads `match.view`.
   * A function makes one for this match, which ends with it. A worker itself stays the program's own, for match after match.
   */
  worker?: RulesWorker | (() => RulesWorker) | undefined;
  /**
   * Decides who enters, while this machine is the master. It returns, or within 10 s resolves to, `true` or the reason for
   * refusing. If the host gives it, give it to `join` too: a successor without it lets no newcomer in.
   */
  admit?: Admit | undefined;
  /** A machine of the simulated network, from `createNetwork`. */
  platform?: PlatformHandle | undefined;
}

/** What `host` takes. Everything has a default. */
export interface HostOptions<G extends AnyGame> extends MachineOptions<G>, Omit<OpenOptions, "visibility"> {
  /** Hosts without a seat. Such a match has no successor, and its players never learn each other's addresses. */
  dedicated?: boolean | undefined;
  /** As for `open`, or "offline", which opens no port. That is the default in a browser without a coordinator. */
  visibility?: "offline" | OpenOptions["visibility"];
  /** How many may watch. Default 16; 0 refuses spectators. */
  maxSpectators?: number | undefined;
  /** Waits for everyone to be ready and for `start()`. By default play starts at once, and others drop in. */
  lobby?: boolean | undefined;
  /** In "flow" (default) nobody waits for a slow player. In "strict" everyone's commands take equally long. */
  pacing?: "flow" | "strict" | undefined;
  /** Whether a packet may carry several ticks, and strict pacing may change the tick rate. Default true. */
  batched?: boolean | undefined;
  /** The least number of ticks in a packet, 1 to 10, in a batched match. More saves bytes and adds delay. Default 1. */
  sendPeriod?: number | undefined;
  /** Whether a machine that is out of sync is repaired at once (default), or the match halts for `resolveDesync`. */
  onDesync?: "repair" | "ask" | undefined;
  /** How long a silent player keeps their seat. Default 60,000. */
  seatHoldMs?: number | undefined;
  /** Who may pause and set the speed and the latency margin. Default "everyone"; "admins" on a dedicated server. */
  controls?: "everyone" | "admins" | undefined;
  /** How many machines may download the match at once. Default 8. */
  uploadSlots?: number | undefined;
  /** A cap on those downloads together. Default: as fast as the links allow without delaying play. */
  uploadBytesPerSecond?: number | undefined;
  /** For the match's random generator. Default: a new one. */
  seed?: number | string | undefined;
  /** The match's settings, by the game's `options`. What is left out takes its default. */
  options?: Partial<OptionsOf<G>> | undefined;
  /** Maps and other data by name, which joiners get from the host and the rules read as `ctx.content`. */
  content?: Readonly<Record<string, Uint8Array>> | undefined;
  /** What `match.save()` returned. Play goes on from there, with the save's options and content. */
  save?: Uint8Array | undefined;
}

/** How far a join has come. `fraction` runs from 0 to 1 within each stage. */
export interface JoinProgress {
  readonly stage: "connecting" | "downloading" | "catching-up";
  readonly fraction: number;
}

/** What `join` takes. Everything has a default. */
export interface JoinOptions<G extends AnyGame> extends MachineOptions<G> {
  /** Watches without a seat. */
  spectate?: boolean | undefined;
  /** For the match's `admit`, of up to 8,192 characters. Only the master is sent it, and nothing logs or stores it. */
  ticket?: string | undefined;
  /** Copies of the host's content, which then need no download. One that differs from the host's refuses the join. */
  content?: Readonly<Record<string, Uint8Array>> | undefined;
  /** The most content to download. A match that needs more is refused with "too-large". Default 64 MiB. */
  maxContentBytes?: number | undefined;
  /** Cancels the join, which then rejects with the code "aborted". */
  signal?: AbortSignal | undefined;
  /** Called as the join goes on, for a progress bar. */
  onProgress?: ((progress: JoinProgress) => void) | undefined;
}
