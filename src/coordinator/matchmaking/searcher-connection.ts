import type { WebSocket } from "ws";
import type { Log } from "../../platform/node/log.ts";
import { fromSearcher, MAX_RATING, type SearchNews, type SearchRequest, toSearcher } from "../../wire/search-socket.ts";
import { joinKeyOf, verificationKeyOf } from "../../wire/verification.ts";
import type { AccountInfo, Accounts, SharedLimit } from "../accounts/contract.ts";
import { verifyingSecret } from "../discord/pass.ts";
import { refusalOfKey } from "../discord/searches.ts";
import type { Heartbeat } from "../heartbeat.ts";
import { HttpError } from "../http.ts";
import type { KeyVerifier } from "../key-verifier.ts";
import type { FromMatchmaker, Search, Waiting } from "./contract.ts";
import type { Gateway, Line, Listener } from "./gateway.ts";
import { waitingSince, waitProofOf } from "./wait-proof.ts";

/** Beats without a request, or without an answer to a ping, before the connection ends. */
const MAX_SILENT_BEATS = 2;
const CLOSE_TIMEOUT_MS = 2000;

export interface SearcherDeps {
  readonly gateway: Gateway;
  readonly accounts: Accounts;
  readonly keyVerifier: KeyVerifier;
  readonly heartbeat: Heartbeat;
  /** By IP address. */
  readonly searches: SharedLimit;
  readonly secret: Uint8Array;
  readonly needsFleet: boolean;
  readonly log: Log;
  readonly now: () => number;
}

/** One search's WebSocket. Closing it without a last word has the player try again, perhaps at another coordinator. */
export class SearcherConnection implements Listener {
  readonly kind = "searcher";
  private readonly line: Line;
  private readonly stopBeating: () => void;
  private search: Search | undefined;
  private account: AccountInfo | undefined;
  private latest: Waiting | undefined;
  private silentBeats = 0;
  private isClosed = false;

  constructor(
    private readonly webSocket: WebSocket,
    private readonly host: string,
    private readonly deps: SearcherDeps,
  ) {
    const challenge = deps.keyVerifier.challenge();
    this.line = deps.gateway.connect(this);
    this.stopBeating = deps.heartbeat.add(() => this.beat());
    webSocket.on("close", () => this.close());
    // A browser answers these by itself, also for a tab in the background.
    webSocket.on("pong", () => {
      if (this.search) this.silentBeats = 0;
    });
    webSocket.once("message", (bytes: Buffer) => {
      webSocket.on("message", () => this.close());
      this.begin(fromSearcher.decode(new Uint8Array(bytes)), challenge.nonce).catch((error) => {
        if (!(error instanceof HttpError)) deps.log.error("a search failed", { error });
        this.close();
      });
    });
    this.send(challenge);
  }

  receive(message: FromMatchmaker["message"]): void {
    const { account, search } = this;
    const { secret, now } = this.deps;
    if (message.kind === "waiting") {
      this.latest = message;
      this.send({ ...message, waitProof: waitProofOf(secret, search!, search!.since, now()) });
    } else if (message.kind === "join" && account) {
      // It spares the player two round trips to fetch it.
      const claim = { account: account.id, username: account.username, time: Math.floor(now()) };
      const verificationKey = verificationKeyOf(verifyingSecret(secret, account.visit?.activity), message.holder);
      const key = joinKeyOf(verificationKey, claim, search!.fingerprint);
      this.finish({ ...message, joinKey: { ...claim, key } });
    } else if (message.kind === "forgotten") {
      this.close();
    } else if (message.kind !== "place") {
      this.finish(message);
    }
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.line.hangUp();
    this.stopBeating();
    this.webSocket.close();
    setTimeout(() => this.webSocket.terminate(), CLOSE_TIMEOUT_MS).unref();
  }

  private async begin(request: SearchRequest | undefined, nonce: Uint8Array): Promise<void> {
    const { accounts, gateway, keyVerifier, needsFleet, now, searches, secret } = this.deps;
    const { host } = this;
    const fingerprint = request && keyVerifier.verify(nonce, request);
    if (!fingerprint || Math.abs(request.rating ?? 0) > MAX_RATING || !gateway.isReady) return this.close();
    const { kind, publicKey, proof, token, waitProof, ...wish } = request;
    if (!(await searches.take(host))) {
      const reason = "Too many searches came from this address. Try again in a moment.";
      return this.finish({ kind: "refused", code: "rate-limited", reason });
    }
    this.account = token === undefined ? undefined : await accounts.accountOfToken(token);
    if (token !== undefined && !this.account) {
      const reason = "This sign-in has expired or was revoked. Sign in again.";
      return this.finish({ kind: "refused", code: "signed-out", reason });
    }
    const reason = await refusalOfKey(wish.key, this.account?.visit);
    if (reason) return this.finish({ kind: "refused", code: "unverified", reason });
    const claimed = this.account?.rating;
    const rating = claimed && Math.max(-MAX_RATING, Math.min(MAX_RATING, claimed));
    const account = this.account && { id: this.account.id, rating };
    this.search = {
      ...wish,
      fingerprint,
      account,
      host,
      needsFleet,
      since: waitingSince(secret, { ...wish, fingerprint }, waitProof, now()),
    };
    this.silentBeats = 0;
    this.line.say({ kind: "search", search: this.search });
  }

  private beat(): void {
    if (this.silentBeats++ >= MAX_SILENT_BEATS || !this.deps.gateway.isReady) return void this.close();
    this.webSocket.ping();
    if (this.latest) this.receive(this.latest);
  }

  private finish(message: SearchNews): void {
    this.send(message);
    this.close();
  }

  private send(message: SearchNews): void {
    if (!this.isClosed) this.webSocket.send(toSearcher.encode(message));
  }
}
