import { LockstrideError } from "../base/errors.ts";
import type { Platform } from "../base/platform.ts";
import { cleanText } from "../base/text.ts";
import type { Channel } from "../base/web.ts";
import type { KeyPair } from "../link/keys.ts";
import { x25519 } from "../link/x25519.ts";
import { COORDINATOR_VERSION, identityProof, PING_PERIOD_MS } from "../wire/coordinator.ts";
import { fromSearcher, SEARCH_PATH, type SearchNews, type SearchRequest, toSearcher } from "../wire/search-socket.ts";
import { webSocketUrl } from "./coordinator-url.ts";

const MAX_SILENCE_MS = 2.5 * PING_PERIOD_MS;
const OPENING_TIMEOUT_MS = 5000;
const RETRY_MS = { first: 200, most: 2000 };
/** How long no coordinator may answer: at the start, and once the search is under way. */
const PATIENCE_MS = { atFirst: 5000, later: 30_000 };

export type SearchWish = Omit<SearchRequest, "kind" | "proof" | "publicKey">;

export interface SearchEvents {
  /** Without news, the connection is lost, and is being made again. */
  waiting(news: SearchNews<"waiting"> | undefined): void;
  ended(outcome: SearchNews<"host" | "join"> | LockstrideError): void;
}

/** One search. It goes on over a new connection whenever one is lost, and keeps its turn. */
export class SearchClient {
  private channel: Channel | undefined;
  private cancelTimer = (): void => {};
  private retryMs = RETRY_MS.first;
  /** Absent while all is well. */
  private giveUpAt: number | undefined;

  constructor(
    private readonly platform: Platform,
    private readonly url: URL,
    private readonly keys: KeyPair,
    private wish: SearchWish,
    private readonly events: SearchEvents,
  ) {
    this.giveUpAt = platform.now() + (wish.waitProof ? PATIENCE_MS.later : PATIENCE_MS.atFirst);
    this.dial();
  }

  close(): void {
    this.cancelTimer();
    this.channel?.close();
  }

  private dial(): void {
    this.channel = this.platform.web!.openChannel(webSocketUrl(this.url, SEARCH_PATH), {
      opened() {},
      message: (bytes) => this.receive(toSearcher.decode(bytes)),
      closed: (cause) => this.retry(cause),
    });
    this.expectWithin(OPENING_TIMEOUT_MS);
  }

  private expectWithin(ms: number): void {
    this.cancelTimer();
    this.cancelTimer = this.platform.setTimer(ms, () => this.retry("it does not answer"));
  }

  private receive(news: SearchNews | undefined): void {
    this.expectWithin(MAX_SILENCE_MS);
    const isUnusable = news?.kind === "host" && !/^[\da-f]{64}$/.test(news.secret);
    if (!news || isUnusable || (news.kind === "challenge" && news.version !== COORDINATOR_VERSION)) {
      const problem = "speaks another version of Lockstride's protocol. Update the older one.";
      this.end(new LockstrideError("incompatible", `The coordinator at ${this.url.href} ${problem}`));
    } else if (news.kind === "challenge") {
      this.ask(news);
    } else if (news.kind === "waiting") {
      this.wish = { ...this.wish, waitProof: news.waitProof };
      this.giveUpAt = undefined;
      this.retryMs = RETRY_MS.first;
      this.events.waiting(news);
    } else {
      this.end(news.kind === "refused" ? new LockstrideError(news.code, cleanText(news.reason)) : news);
    }
  }

  private ask(challenge: SearchNews<"challenge">): void {
    const { publicKey, secretKey } = this.keys;
    try {
      const proof = identityProof(x25519.getSharedSecret(secretKey, challenge.publicKey), challenge.nonce, publicKey);
      this.channel!.send(fromSearcher.encode({ kind: "search", publicKey, proof, ...this.wish }));
    } catch {
      this.retry("its key is not valid");
    }
  }

  private retry(cause: string): void {
    const { platform } = this;
    this.close();
    this.giveUpAt ??= platform.now() + PATIENCE_MS.later;
    // One silent coordinator can use up the first patience, and the next try may reach another.
    if (platform.now() >= this.giveUpAt && this.retryMs > RETRY_MS.first) {
      const fix = "Check its URL, that it is running, and this machine's connection.";
      const message = `Cannot reach the coordinator at ${this.url.href} (${cleanText(cause)}). ${fix}`;
      return void this.end(new LockstrideError("unreachable", message).with({ case: "coordinator" }));
    }
    // Spread, so that a coordinator's searchers do not all return at one instant.
    this.cancelTimer = platform.setTimer(this.retryMs * (0.5 + platform.randomBytes(1)[0]! / 256), () => this.dial());
    this.retryMs = Math.min(RETRY_MS.most, 2 * this.retryMs);
    this.events.waiting(undefined);
  }

  private end(outcome: Parameters<SearchEvents["ended"]>[0]): void {
    this.close();
    this.events.ended(outcome);
  }
}
