// The public `Match` interface, and the types of what it shows.

import type { LockstrideError } from "../base/errors.ts";
import type { RuleId } from "../base/rules.ts";
import type { Impairment } from "../connect/link-conditioner.ts";
import type { DesyncReport } from "../files/report/read.ts";
import type {
  AnyGame,
  CommandName,
  CommandOf,
  EventOf,
  InputOf,
  LeaveReason,
  OptionsOf,
  ProfileOf,
  ResultOf,
  SendArgs,
  StateOf,
} from "../game/types.ts";
import type { Speed } from "../lockstep/session/timing.ts";
import type { OpenOptions } from "../options/options.ts";

export type { Impairment };

/** What the match is doing, as this machine sees it. */
export type MatchStatus =
  "lobby" | "running" | "paused" | "waiting" | "catching-up" | "reconnecting" | "out-of-sync" | "ended" | "closed";

/** A held seat: what the rules see of it, and how its player is connected. */
export interface MatchPlayer<G extends AnyGame> {
  readonly seat: number;
  /** A verified player's lasting id, the same in every match. `null` for a guest or a computer. */
  readonly id: string | null;
  readonly name: string;
  readonly admin: boolean;
  readonly computer: boolean;
  readonly profile: ProfileOf<G>;
  readonly connected: boolean;
  readonly ready: boolean;
  /** Whether an account vouches for the name. */
  readonly verified: boolean;
  /** Whether an admin keeps this player from chatting. */
  readonly muted: boolean;
  /** The round trip to the master, in milliseconds. */
  readonly ping: number;
  /** While this player loads the game: 0 to 100. */
  readonly progress: number | null;
  /** How long this player has been silent; 0 while connected. */
  readonly silentMs: number;
  /** While silent: how much longer the seat is held. It stands still in a pause. */
  readonly holdMs: number | null;
  /** The seats that have voted to kick this player. */
  readonly votes: readonly number[];
}

/** Somebody who watches. */
export interface MatchSpectator {
  /** Names this person at the console, as in `/kick #KEY`. */
  readonly key: string;
  /** It is this machine. */
  readonly own: boolean;
  readonly name: string;
  readonly admin: boolean;
  readonly verified: boolean;
  readonly muted: boolean;
}

/** What became of a player or a spectator. "seated" was handed a seat by an admin. */
export interface MatchNotice {
  readonly kind: "joined" | LeaveReason | "promoted" | "demoted" | "seated";
  /** Another person's: show it as text, never as HTML. */
  readonly name: string;
  /** `null` for somebody without one. */
  readonly seat: number | null;
}

/** One player's connection and machine, as the master sees them. Times are in milliseconds. */
export interface PlayerStats {
  readonly seat: number;
  readonly roundTrip: number;
  /** 0 to 1. */
  readonly loss: number;
  /** From `send` to the command running on that player's machine. */
  readonly delay: number;
  /** For one tick, with the game's listeners. */
  readonly simulationTime: number;
  /** What, if anything, makes play worse for this player. */
  readonly trouble: "link" | "cpu" | null;
}

/** Times are in milliseconds, and averages over the last few seconds. */
export interface MatchStats {
  /** From `send` to the command running here; 0 before the first command. */
  readonly delay: number;
  /** To the master; 0 on the master. */
  readonly roundTrip: number;
  /** Of the link to the master, 0 to 1. */
  readonly loss: number;
  /** How long turns are held back to even out jitter. */
  readonly buffer: number;
  /** For one tick on this machine. */
  readonly simulationTime: number;
  /** All 0 without `predict`. */
  readonly prediction: {
    /** In ticks, of the confirmed one. */
    readonly ahead: number;
    /** A second. */
    readonly rollbacks: number;
    /** For one tick, with the rules' own. */
    readonly time: number;
    /** Ticks of input delay, for what the lead cannot cover. */
    readonly delay: number;
  };
  /** In all datagrams so far, without IP and UDP headers. */
  readonly bytes: { readonly sent: number; readonly received: number };
  /** How often each rule has refused something on this machine. */
  readonly dropped: Readonly<Record<RuleId, number>>;
  /** Ticks a second, at the current speed. */
  readonly tickRate: number;
  /** Ticks in a packet. */
  readonly period: number;
  /** In strict pacing: ticks from `send` to the command running. */
  readonly lookAhead: number;
  /** Counts up with each new master. */
  readonly epoch: number;
  readonly players: readonly PlayerStats[];
  /** The player in the most trouble. In strict pacing, that is who slows the match. */
  readonly slowest: { readonly seat: number; readonly cause: "link" | "cpu" } | null;
}

/** One line of chat. Its name and text are another person's: show them as text, never as HTML. */
export interface ChatLine {
  /** `null` for a spectator, a dedicated server, and the console, whose name is empty. */
  readonly seat: number | null;
  readonly name: string;
  readonly text: string;
  /** The seats that it went to; `null` for everyone. */
  readonly to: readonly number[] | null;
}

/** The listeners that `match.on` takes, by event. */
export interface MatchEvents<G extends AnyGame> {
  /** After every tick that is run, also while catching up. `state` is at that tick. */
  tick: (tick: number) => void;
  /** `state` is a new object, as after a load, a repair or a command that threw: drop sprites and references. */
  reset: () => void;
  /** From `ctx.emit`. None while catching up. */
  event: (event: EventOf<G>) => void;
  /** One of this player's commands was ignored, threw, or was undone. Besides the game's, it may be one such as "pause". */
  rejected: (command: { readonly name: string; readonly args: unknown; readonly reason: string }) => void;
  /**
   * This machine played on apart from the others, and the match goes on from their game. `save` is the game that was
   * played here, for `host`: offer it to the player. With a `dataDir` it is also in `undone/` there.
   */
  undone: (game: { readonly tick: number; readonly save: Uint8Array }) => void;
  /** A machine's state differed from the others'. The report says where. */
  desync: (report: DesyncReport) => void;
  /** `match.status` changed. */
  status: (status: MatchStatus) => void;
  /** Seats, readiness, connections, votes, the master or the listing changed. Not raised for `ping` or the countdown. */
  players: (players: readonly MatchPlayer<G>[]) => void;
  /** `match.spectators` changed. */
  spectators: (spectators: readonly MatchSpectator[]) => void;
  /** `match.options` changed. */
  options: (options: OptionsOf<G>) => void;
  /** A line of chat arrived. */
  chat: (line: ChatLine) => void;
  /** Somebody came, went, was turned out, or got or lost rights or a seat. It is in order with the chat. */
  notice: (notice: MatchNotice) => void;
  /** Everyone has voted to skip the cut-scene with this label. */
  skip: (label: string) => void;
  /** The match is over for this machine. `reason` is for the player, and `error.code` for the program. */
  closed: (reason: string, error: LockstrideError) => void;
}

/** The listeners that `match.predicted.on` takes, by event. */
export interface PredictedEvents<G extends AnyGame> {
  /** Once for each new predicted tick, and never for one that is run again. */
  tick: (tick: number) => void;
  /** Each `ctx.emit` once, as early as it is known, predicted or not. */
  event: (event: EventOf<G>, id: number) => void;
  /** An event that was raised with this id did not come true. */
  cancelled: (event: EventOf<G>, id: number) => void;
  /** A rollback changed `state`: the moment to begin smoothing. */
  corrected: () => void;
}

/**
 * The game as this player should see it. Without the option `predict` that is the confirmed one.
 *
 * @example
 * match.predicted.on("tick", () => draw(match.predicted.state));
 */
export interface Predicted<G extends AnyGame, View = unknown> {
  /** For reading. A rollback replaces or overwrites its objects, so read it anew each time. It throws as `match.state` does. */
  readonly state: StateOf<G>;
  /** As `match.view`, of that state. */
  readonly view: View;
  readonly tick: number;
  /** 0 to 1 toward the next tick, for drawing between two. */
  readonly alpha: number;
  /** Returns a function that unsubscribes. */
  on<Name extends keyof PredictedEvents<G>>(event: Name, listener: PredictedEvents<G>[Name]): () => void;
}

/** A match as one machine sees it, with all that its player can do. `View` is what a worker's `view` returns. */
export interface Match<G extends AnyGame, View = unknown> {
  /** The live state, not a copy: read it, and change it through `send`. Throws in a lobby, unless it waits with a loaded save. */
  readonly state: StateOf<G>;
  /** With the option `worker`, `state` throws, and this is what `view` in `runRules` made of it. Otherwise it is the state. */
  readonly view: View;
  /** The tick that `state` is at. */
  readonly tick: number;
  /** Covers every tick so far. Equal on all machines that are at the same tick. */
  readonly checksum: number;
  /** 0 to 1 toward the next tick, for drawing between two. */
  readonly alpha: number;
  /** The state to draw when the option `predict` is on. */
  readonly predicted: Predicted<G, View>;
  /** `null` for a spectator or a dedicated server. */
  readonly seat: number | null;
  /** The master's seat; `null` for a dedicated server. */
  readonly master: number | null;
  /** Everyone who holds a seat. */
  readonly players: readonly MatchPlayer<G>[];
  /** Everyone who watches. */
  readonly spectators: readonly MatchSpectator[];
  /** What the match is doing. The `status` event tells of changes. */
  readonly status: MatchStatus;
  /** While the status is "waiting": the seats that are waited for. */
  readonly waitingFor: readonly number[];
  /** The players of a loaded save who have not come yet. */
  readonly absent: readonly { readonly seat: number; readonly name: string }[];
  /** In the lobby: why play cannot start although everyone may be ready, as `checkStart` put it. */
  readonly objection: string | null;
  /**
   * While the status is "reconnecting": "host" if others have lost it too, "link" if they still hear it, "own" if this
   * machine reaches nobody, not even its coordinator, and else "unknown".
   */
  readonly outage: "host" | "link" | "own" | "unknown" | null;
  /** How the match presents itself. */
  readonly listing: {
    readonly title: string;
    readonly description: string;
    readonly visibility: "offline" | "lan" | "invite" | "public";
    readonly hasPassword: boolean;
    readonly verifiedOnly: boolean;
  };
  /** What `ctx.end` was given. */
  readonly result: ResultOf<G> | undefined;
  /** The match's settings, by the game's `options`. */
  readonly options: OptionsOf<G>;
  /** As `setSpeed` left it. */
  readonly speed: Speed;
  /** Whether `pause` and `resume` would work for this player now. Offer them only then. */
  readonly mayPause: boolean;
  /** Whether `setSpeed` would work for this player now. */
  readonly maySetSpeed: boolean;
  /** The port that this machine listens on, at which new players join it if it is or becomes the master. */
  readonly port: number | null;
  /** The code by which others join, also after a takeover; `null` unless the visibility is "invite" or "public". */
  readonly invite: string | null;
  /** For a master with a coordinator: whether its port answers from outside. Players get in either way. */
  readonly reachability: "direct" | "behind-router" | "unknown";
  /** How datagrams reach the master. On the master: the worst of its players' routes. */
  readonly route: "direct" | "punched" | "relayed";
  /** Delay, loss and traffic, for a network display. */
  readonly stats: MatchStats;
  /** This player's commands that have not run yet, oldest first, for instant feedback. */
  readonly pending: readonly CommandOf<G>[];

  /**
   * Gives a command. It runs exactly once and in order on every machine, or raises `rejected`.
   * Throws if the arguments do not fit, or thousands of commands are already waiting.
   *
   * @example
   * match.send("move", { unit: 1, to: 80 });
   */
  send<Name extends CommandName<G>>(name: Name, ...args: SendArgs<G, Name>): void;
  /**
   * Sets what this player holds down, until it is set again. Fields that are left out keep their value. A press and a
   * release between two ticks still last one.
   *
   * @example
   * match.setInput({ x: 1 });
   */
  setInput(input: Partial<InputOf<G>>): void;

  /** In the lobby, for an admin: changes the given options, and clears everyone's readiness. */
  setOptions(options: Partial<OptionsOf<G>>): void;
  /**
   * In the lobby, for an admin: replaces all of the content, and clears everyone's readiness. Players fetch the files that
   * they lack before play starts. Resolves once the master has it; until then this player cannot `ready` or `start`.
   *
   * @example
   * await match.setContent({ map: bytes });
   */
  setContent(content: Readonly<Record<string, Uint8Array>>): Promise<void>;
  /** In the lobby: changes the given parts of this player's profile. */
  setProfile(profile: Partial<ProfileOf<G>>): void;
  /** For the master: seats a player whose orders the rules give through `ctx.run`. */
  addComputer(computer?: { name?: string; profile?: Partial<ProfileOf<G>> }): void;
  /** For an admin: frees a computer player's seat. */
  removeComputer(seat: number): void;
  /** In the lobby: says that this player is ready, or with `false` that they are not. */
  ready(yes?: boolean): void;
  /**
   * For the master, or an admin of a dedicated server: starts play once everyone has loaded. Throws if another player is
   * not ready or `checkStart` objects. A loaded save goes on without those who are `absent`.
   */
  start(): void;
  /** For an admin: takes everyone back to the lobby, with their seats and profiles. */
  rematch(): void;

  /** Turns an offline match into one that others can join, while it runs. If that fails, it stays offline. */
  open(options?: OpenOptions): Promise<void>;

  /** Stops the ticks. Commands sent meanwhile run when play resumes; chat and joining go on. */
  pause(): void;
  /** Ends a pause. */
  resume(): void;
  /** 0.25, 0.5, 0.75, 1, 1.5, 2 or 3 times the game's tick rate, kept within 1 to 60 ticks a second. */
  setSpeed(speed: Speed): void;
  /** In strict pacing: plans for 1, 1.5, 2 or 3 times the measured round trip. More delay, fewer standstills. */
  setLatencyMargin(margin: 0 | 1 | 2 | 3): void;

  /**
   * Sends a line of chat to everyone, or to these seats alone. The sender gets the line too.
   * A line that begins with `/` goes to the console instead, and the reply comes as `chat` lines with no name.
   */
  chat(text: string, seats?: readonly number[]): void;
  /**
   * Runs a console line on the master, with this player's rights, and resolves to the reply. A refusal is a reply too.
   * Text without a slash is chat.
   *
   * @example
   * await match.console('/kick "Bo Jr" spawn camping');
   */
  console(line: string): Promise<string>;
  /**
   * Passes when all other connected players have voted so: from two addresses at least, unless the target is silent.
   * Throws for a host or an admin who is connected.
   */
  voteKick(seat: number): void;
  /**
   * Holds a silent player's seat for two more minutes, up to ten ahead. Given `match.master` while the status is
   * "reconnecting", this machine waits that much longer for the host or the server.
   */
  waitLonger(seat: number | null): void;
  /** Raises `skip` everywhere once every connected player has voted for this label. */
  voteSkip(label: string): void;
  /** The master's answer when the status is "out-of-sync". On "continue", those who disagree part ways. */
  resolveDesync(choice: "repair" | "continue" | { load: number }): Promise<void>;

  /**
   * The game as it is now, also after the match has closed. With a number from 0 to 999 it is kept for `load` too.
   *
   * @example
   * const save = await match.save();
   * const later = await host(game, { name: "Ada", save });
   */
  save(number?: number): Promise<Uint8Array>;
  /** For the master: replaces the game with a numbered save, for everyone. It waits in the lobby for absent players. */
  load(number: number): Promise<void>;
  /** The recording of this game so far, for `openReplay`. */
  replay(): Promise<Uint8Array>;
  /**
   * For developers: worsens this machine's real connections, in both directions, until it is called again.
   *
   * @example
   * match.impair({ latency: 100, loss: 0.1 });
   * match.impair({}); // as it was
   */
  impair(conditions: Impairment): void;
  /** Gives up the seat, and hands the match on if this is the master. Afterwards nothing keeps the process alive. */
  leave(): Promise<void>;

  /**
   * Returns a function that unsubscribes. A listener that throws does not disturb the match.
   *
   * @example
   * const stop = match.on("chat", ({ name, text }) => console.log(name, text));
   */
  on<Name extends keyof MatchEvents<G>>(event: Name, listener: MatchEvents<G>[Name]): () => void;
}
