import type { Holder } from "./accounts/contract.ts";
import type { Caller, Desk } from "./desk.ts";
import { HttpError } from "./http.ts";
import { StoreAwayError } from "./store.ts";

/** A token that was checked longer ago is checked again before it publishes a match. */
const FRESH_MS = 10_000;
/** While the database is away, each connection asks again after this long, or up to three times as long. */
const RETRY_MS = 1500;

/** The account that a connection acts for, and where it says that it plays. */
export class SignIn {
  private token: string | undefined;
  private holder: Holder | undefined;
  private checking: Promise<void> | undefined;
  private checkedAt = 0;
  private retry: NodeJS.Timeout | undefined;
  private code: string | undefined;
  /** The account under which the store has this connection. */
  private shownAs: string | undefined;

  constructor(
    private readonly caller: Caller,
    private readonly desk: Desk,
  ) {}

  identify(token: string): void {
    if (this.checking) {
      this.caller.line.hangUp("this machine named its account twice");
    } else {
      this.token = token;
      this.checking = this.check(token);
    }
  }

  async standing(): Promise<"signed-in" | "guest" | "unavailable"> {
    await this.checking;
    if (this.token !== undefined && !this.retry && performance.now() - this.checkedAt > FRESH_MS) {
      this.checking = this.check(this.token);
      await this.checking;
    }
    return this.retry ? "unavailable" : this.holder ? "signed-in" : "guest";
  }

  play(code: string | undefined): Promise<void> {
    this.code = code;
    return this.show();
  }

  /** Tells the store how things stand. One that is away forgets this process's word, and asks again on its return. */
  async show(): Promise<void> {
    const { caller, desk, code, shownAs } = this;
    const accountId = code === undefined ? undefined : this.holder?.id;
    this.shownAs = accountId;
    try {
      if (accountId)
        await desk.store.addPresence(caller.id, { accountId, fingerprint: caller.fingerprint, code: code! });
      else if (shownAs) await desk.store.removePresence(caller.id, shownAs);
    } catch (error) {
      if (!(error instanceof StoreAwayError)) caller.fail(error);
    }
  }

  end(): Promise<void> {
    clearTimeout(this.retry);
    return this.play(undefined);
  }

  private async check(token: string): Promise<void> {
    const { line } = this.caller;
    try {
      this.holder = await this.desk.accounts.holderOf(token);
    } catch (error) {
      if (!line.isOpen) return;
      if (!(error instanceof HttpError)) return this.caller.fail(error);
      this.retry = setTimeout(() => void this.check(token), RETRY_MS * (1 + 2 * Math.random()));
      return;
    }
    this.retry = undefined;
    this.checkedAt = performance.now();
    if (!this.holder) this.token = undefined;
    line.send({ kind: "identified", username: this.holder?.username, account: this.holder?.id });
    void this.show();
  }
}
