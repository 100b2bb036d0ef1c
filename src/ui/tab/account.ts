// An account stands for one player, so only one tab at a time may use it. A tab that finds one in storage, its own copy
// or the browser's, looks for another tab's mark on it. A crash leaves a mark behind, so that tab is then asked.

import type { Account } from "../../accounts/account.ts";
import { Failure } from "../kit/failure.ts";
import { signIn } from "../library.ts";
import { codeOf, texts } from "../texts.ts";
import { takeDiscordReturn } from "./discord-return.ts";
import { keep, recall } from "./storage.ts";

const ANSWER_TIMEOUT_MS = 3000;

const accounts = new Map<string, TabAccount>();

/** Who is signed in to one coordinator in this tab. */
export class TabAccount {
  current: Account | null = null;
  /** Resolves once `current` is known. */
  readonly claimed: Promise<void>;
  /** The coordinator has refused the token, and the player has not signed in or out since. */
  wasSignedOut = false;
  /** Why the page has come back from Discord without an account. */
  failure: Failure | undefined;
  /** There is a kept token which the coordinator could not be asked about. */
  private isUnchecked = false;
  private token: string | undefined;
  private readonly key: string;
  private readonly tabs: BroadcastChannel;

  static at(coordinator: string): TabAccount {
    if (!accounts.has(coordinator)) accounts.set(coordinator, new TabAccount(coordinator));
    return accounts.get(coordinator)!;
  }

  private constructor(private readonly coordinator: string) {
    this.key = `account ${coordinator}`;
    this.tabs = new BroadcastChannel(`lockstride.ui.1.${this.key}`);
    this.tabs.onmessage = ({ data }) => {
      if (this.current && data?.asks === this.current.username) this.tabs.postMessage({ has: data.asks });
    };
    addEventListener("pagehide", () => this.mark(false));
    addEventListener("pageshow", () => this.mark(true));
    this.claimed =
      takeDiscordReturn(coordinator)?.then(
        ({ account, stay }) => this.set(account, stay),
        (error) => {
          this.failure = new Failure(error, { "wrong-password": texts.discordRefused });
        },
      ) ?? this.claim();
  }

  set(account: Account | null, stay = false): void {
    this.wasSignedOut = this.isUnchecked = false;
    this.failure = undefined;
    const isDevices = this.token !== undefined && recall("localStorage", this.key).token === this.token;
    if (stay || isDevices) keep("localStorage", this.key, stay ? account : null);
    // A guest stays one across a reload, so as to keep its seat.
    keep("sessionStorage", this.key, account ?? { guest: true });
    this.use(account);
  }

  noteSignedOut(): void {
    this.set(null);
    this.wasSignedOut = true;
  }

  /** Signs in with a kept token, if the coordinator was away when the page opened. */
  async retry(): Promise<void> {
    if (this.isUnchecked) await this.claim();
  }

  private use(account: Account | null): void {
    this.mark(false);
    this.current = account;
    this.token = account?.token;
    this.mark(true);
  }

  private mark(isInUse: boolean): void {
    if (this.current) keep("localStorage", `${this.key} ${this.current.username}`, isInUse ? { isInUse } : null);
  }

  private async claim(): Promise<void> {
    this.isUnchecked = false;
    const own = recall("sessionStorage", this.key);
    const { username, token } = own.guest || own.token ? own : recall("localStorage", this.key);
    if (typeof username !== "string" || typeof token !== "string" || (await this.isUsedElsewhere(username))) {
      if (!this.current) this.set(null);
      return;
    }
    // The game may have given one meanwhile.
    if (this.current) return;
    this.token = token;
    try {
      const account = await signIn({ coordinator: this.coordinator, username, token });
      // The player may have signed in meanwhile.
      if (this.token !== token) return;
      this.use(account);
      keep("sessionStorage", this.key, this.current);
    } catch (error) {
      if (this.token !== token) return;
      if (codeOf(error) === "signed-out") this.noteSignedOut();
      else this.isUnchecked = true;
    }
  }

  private async isUsedElsewhere(username: string): Promise<boolean> {
    if (!recall("localStorage", `${this.key} ${username}`).isInUse) return false;
    return new Promise((resolve) => {
      this.tabs.addEventListener("message", ({ data }) => data?.has === username && resolve(true));
      this.tabs.postMessage({ asks: username });
      setTimeout(resolve, ANSWER_TIMEOUT_MS, false);
    });
  }
}
