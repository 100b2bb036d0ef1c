import type { AnyGame } from "../../game/types.ts";
import type { JoinTarget } from "../../online/target.ts";
import type { HostOptions, JoinOptions, JoinProgress, NetworkOptions } from "../../options/options.ts";
import type { FindMatchOptions, SearchProgress } from "../../options/queues.ts";
import type { AnyMatch } from "../events.ts";
import { Failure } from "../kit/failure.ts";
import { isolated } from "../kit/widgets.ts";
import { addressOf, host, join } from "../library.ts";
import type { TabAccount } from "../tab/account.ts";
import { keepName, nameIsSettled, playerName } from "../tab/name.ts";
import { type AbandonedMatch, forgetPlace, TabSession, type Way, wasReserved } from "../tab/session.ts";
import { codeOf, texts } from "../texts.ts";
import { askAboutRelay } from "./relay.ts";
import { fetchSearching, JUST_BEGUN, type Searching } from "./search.ts";

/** A host who reloaded at the same moment learns that nobody holds the match when the others do, and then hosts it again. */
const WAIT_FOR_HOST_MS = 5000;
const RETRY_MS = 1500;

/** What getting into a match needs of the menu. */
export interface JoinAttemptOptions {
  readonly game: AnyGame;
  readonly coordinator: string | undefined;
  readonly tab: TabAccount | undefined;
  askPassword(wasWrong: boolean): Promise<string | null>;
  /** Resolves to whether the player did. */
  askToSignIn(reason: string): Promise<boolean>;
  changed(): void;
  left(): void;
}

/** One attempt to get into a match, with the questions that it may take. */
export class JoinAttempt {
  progress: JoinProgress | null = null;
  /** Only in a queue. */
  wait: SearchProgress | null = null;
  label = "";
  failure: Failure | undefined;
  /** The failure may pass, so that the same attempt is worth another try. */
  mayPass = false;
  private searching: Searching | undefined;
  private readonly cancelling = new AbortController();
  /** Ends when no relay can be needed any more. */
  private readonly online = new AbortController();
  private isIn = false;
  private password: string | undefined;

  constructor(private readonly menu: JoinAttemptOptions) {}

  get isCancelled(): boolean {
    return this.cancelling.signal.aborted;
  }

  /** The page's address goes on naming the match. */
  cancel(): void {
    this.cancelling.abort();
    this.online.abort();
  }

  host(options: HostOptions<AnyGame>): Promise<TabSession | null> {
    this.label = texts.starting;
    return this.enter({ hosting: options }, options, (network) => this.startHosting(options, network));
  }

  /** Hosts the match again, or joins it under the player who has taken it over. The likelier is tried first. */
  resume(
    abandoned: AbandonedMatch,
    target: string | undefined,
    hosting: HostOptions<AnyGame>,
    joining: JoinOptions<AnyGame>,
  ): Promise<TabSession | null> {
    const { game } = this.menu;
    const options = { ...hosting, ...abandoned.options };
    const hostAgain = async (network: NetworkOptions): Promise<AnyMatch> => {
      const match = await this.startHosting(options, network, abandoned.settings);
      for (const computer of abandoned.computers) match.addComputer(computer);
      return match;
    };
    const joinAgain = (network: NetworkOptions): Promise<AnyMatch> =>
      join(game, target!, { name: playerName(), ...joining, ...network, signal: this.cancelling.signal });
    const joinsFirst = abandoned.hasSuccessor && target !== undefined;
    const [first, second] = joinsFirst ? [joinAgain, hostAgain] : [hostAgain, joinAgain];
    this.label = joinsFirst ? texts.joining(undefined) : texts.starting;
    const way = { hosting: options, address: target && addressOf(target), isReserved: wasReserved(target) };
    return this.enter(way, options, (network) =>
      first(network).catch((error) => {
        if (!target || codeOf(error) !== (joinsFirst ? "unknown-invite" : "not-allowed")) throw error;
        return second(network);
      }),
    );
  }

  /** `isReturning` if this tab was in that match before its page went. */
  join(target: JoinTarget, options: JoinOptions<AnyGame>, isReturning = false): Promise<TabSession | null> {
    const { game, changed } = this.menu;
    const address = addressOf(target);
    const signal = AbortSignal.any([this.cancelling.signal, options.signal ?? []].flat());
    const onProgress = (progress: JoinProgress) => {
      this.progress = progress;
      changed();
      options.onProgress?.(progress);
    };
    const { title } = target as { title?: string };
    this.label = texts.joining(title && isolated(title));
    const way = { address, spectate: options.spectate, isReserved: wasReserved(target) };
    return this.enter(way, options, async (network) => {
      for (let givesUpAt: number | undefined; ; ) {
        try {
          return await join(game, target, { name: playerName(), ...options, ...network, signal, onProgress });
        } catch (error) {
          givesUpAt ??= performance.now() + WAIT_FOR_HOST_MS;
          if (!isReturning || codeOf(error) !== "unknown-invite" || performance.now() > givesUpAt) throw error;
        }
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    });
  }

  findMatch(options: FindMatchOptions<AnyGame>): Promise<TabSession | null> {
    const { game, changed } = this.menu;
    const show = (progress: SearchProgress): void => {
      this.wait = progress;
      changed();
    };
    this.wait = JUST_BEGUN;
    return this.enter({ isReserved: true }, options, async ({ password, ...network }) => {
      this.searching = await fetchSearching();
      return this.searching.search(game, { name: playerName(), ...options, ...network }, this.cancelling.signal, show);
    });
  }

  private async startHosting(
    options: HostOptions<AnyGame>,
    network: NetworkOptions,
    settings?: unknown,
  ): Promise<AnyMatch> {
    const { game } = this.menu;
    const match = await host(game, { name: playerName(), ...options, ...network }, settings);
    // A save's other players need an invitation. If that fails, the lobby offers to try again.
    if (match.status === "lobby" && match.absent.length > 0 && !match.invite && network.coordinator) {
      const { title, description, tags } = options;
      await match.open({ ...network, title, description, tags }).catch(console.warn);
    }
    return match;
  }

  private networkFor(given: NetworkOptions): NetworkOptions {
    const { coordinator, tab } = this.menu;
    return {
      coordinator: given.coordinator ?? coordinator,
      account: given.account ?? tab?.current ?? undefined,
      relay: given.relay ?? (() => this.askAboutRelay()),
    };
  }

  private askAboutRelay(): Promise<boolean> {
    const answer = askAboutRelay(this.online.signal);
    if (!this.isIn) document.querySelector<HTMLElement>("body > lockstride-relay:last-child")?.focus();
    return answer;
  }

  private async enter(way: Way, given: NetworkOptions, open: (network: NetworkOptions) => Promise<AnyMatch>) {
    const { game, tab, left } = this.menu;
    this.password = given.password;
    await Promise.all([tab?.claimed, nameIsSettled()]);
    while (!this.isCancelled) {
      try {
        const match = await open({ ...this.networkFor(given), password: this.password });
        if (this.isCancelled) {
          await match.leave();
          break;
        }
        this.isIn = true;
        keepName();
        match.on("closed", () => this.online.abort());
        const origin = { game, network: () => this.networkFor(given), onEnd: left };
        return new TabSession(match, origin, { ...way, password: this.password });
      } catch (error) {
        if (this.isCancelled || !(await this.remedy(error, given, !way.hosting))) break;
      }
    }
    this.online.abort();
    return null;
  }

  /** Resolves to whether another try may work. */
  private async remedy(error: unknown, given: NetworkOptions, isJoining: boolean): Promise<boolean> {
    const { menu } = this;
    const code = codeOf(error);
    const tab = given.account ? undefined : menu.tab;
    let isRemedied = false;
    if (code === "signed-out") tab?.noteSignedOut();
    if (code === "wrong-password") {
      this.password = (await menu.askPassword(this.password !== undefined)) ?? undefined;
      isRemedied = this.password !== undefined;
    } else if ((code === "unverified" || code === "signed-out") && tab && !tab.current) {
      isRemedied = await menu.askToSignIn(code === "unverified" ? texts.needsAccount : texts.signInAgain);
    } else if (code !== "aborted") {
      const ofJoining = isJoining ? { incompatible: texts.hostHasOtherVersion } : {};
      this.failure = new Failure(error, this.wait ? this.searching?.searchErrors() : ofJoining);
    }
    this.mayPass = code === "unreachable" || code === "timed-out";
    // After a failure that may pass, the address stays, so that a reload tries again.
    if (!isRemedied && !this.isCancelled && !this.mayPass) forgetPlace();
    return isRemedied;
  }
}
