import type { AccountInfo } from "./accounts/contract.ts";
import { HttpError } from "./http.ts";
import type { SessionContext, SessionHandle } from "./session-context.ts";
import { StoreUnavailableError } from "./store.ts";

/** A token that was checked longer ago is checked again before it publishes a match. */
const FRESH_MS = 10_000;
/** While the database is away, each connection asks again after this long, or up to three times as long. */
const RETRY_MS = 1500;

/** The account that a connection acts for, and where it says that it plays. */
export class SignIn {
  private token: string | undefined;
  private holder: AccountInfo | undefined;
  private checking: Promise<void> | undefined;
  private checkedAt = 0;
  private retry: NodeJS.Timeout | undefined;
  private code: string | undefined;
  /** The account under which the store has this connection. */
  private shownAs: string | undefined;

  constructor(
    private readonly session: SessionHandle,
    private readonly context: SessionContext,
  ) {}

  identify(token: string): void {
    if (this.checking) {
      this.session.connection.disconnect("this machine named its account twice");
    } else {
      this.token = token;
      this.checking = this.check(token);
    }
  }

  async status(): Promise<"signed-in" | "guest" | "unavailable"> {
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
    const { session, context, code, shownAs } = this;
    const accountId = code === undefined ? undefined : this.holder?.id;
    this.shownAs = accountId;
    try {
      if (accountId)
        await context.store.addPresence(session.id, { accountId, fingerprint: session.fingerprint, code: code! });
      else if (shownAs) await context.store.removePresence(session.id, shownAs);
    } catch (error) {
      if (!(error instanceof StoreUnavailableError)) session.fail(error);
    }
  }

  end(): Promise<void> {
    clearTimeout(this.retry);
    return this.play(undefined);
  }

  private async check(token: string): Promise<void> {
    const { connection } = this.session;
    try {
      this.holder = await this.context.accounts.accountOfToken(token);
    } catch (error) {
      if (!connection.isOpen) return;
      if (!(error instanceof HttpError)) return this.session.fail(error);
      this.retry = setTimeout(() => void this.check(token), RETRY_MS * (1 + 2 * Math.random()));
      return;
    }
    this.retry = undefined;
    this.checkedAt = performance.now();
    if (!this.holder) this.token = undefined;
    connection.send({ kind: "identified", username: this.holder?.username, account: this.holder?.id });
    void this.show();
  }
}
