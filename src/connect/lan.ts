// Both ends of LAN search. wire/lan.ts has the sequence.

import { concatBytes } from "@noble/hashes/utils.js";
import { type Address, formatAddress, hostOf, isLoopback } from "../base/address.ts";
import { ByteReader } from "../base/bytes.ts";
import { LockstrideError, messageOf } from "../base/errors.ts";
import type { LanSocket } from "../base/lan.ts";
import type { Platform } from "../base/platform.ts";
import { Timer } from "../base/timer.ts";
import { KeyedBuckets, type Rate, TokenBucket } from "../base/token-bucket.ts";
import { hashBytes, hashString } from "../state/hash.ts";
import {
  type Answer,
  decodeAnswer,
  decodeNotice,
  decodeQuestion,
  encodeAnswer,
  encodeNotice,
  encodeQuestion,
  LAN_PORT,
  type Notice,
  partsOf,
} from "../wire/lan.ts";
import type { Listing } from "./coordinator-client.ts";

/** Answers to one address, and to all together. A search takes three for each part of the notice. */
const PER_ASKER: Rate = [50, 100];
const IN_ALL: Rate = [400, 800];
const MAX_ASKERS = 1024;
const REOPEN_AFTER_MS = 5000;

/** Wi-Fi neither repeats a broadcast nor delivers it at once, so a search asks again and waits after its last round. */
const ROUND_WAITS_MS = [150, 150, 450];
const MAX_ANSWERING_HOSTS = 1024;

/** Answers searches for one match, until it is closed. It never sends unasked. */
export class LanResponder {
  private readonly askers = new KeyedBuckets(PER_ASKER, MAX_ASKERS);
  private readonly total = new TokenBucket(...IN_ALL);
  private readonly reopening: Timer;
  private opened: Promise<LanSocket | undefined>;
  private hostId: number | undefined;
  private gameHash: number | undefined;
  private hasWarned = false;
  private isClosed = false;

  /** `port` and `bind` are the match's own. */
  constructor(
    private readonly platform: Platform,
    private readonly options: { port: number; bind: string | undefined },
    private readonly listing: () => Listing,
  ) {
    this.reopening = new Timer(platform, () => {
      this.opened = this.open();
    });
    this.opened = this.open();
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.reopening.stop();
    await (await this.opened)?.close();
  }

  private async open(): Promise<LanSocket | undefined> {
    const { bind } = this.options;
    // IPv6 has no broadcasts, and whoever binds to it has chosen to do without IPv4.
    if (!this.platform.lan || (bind?.includes(":") && !/^\[?::\]?$/.test(bind))) return undefined;
    try {
      const socket = await this.platform.lan.open({ port: LAN_PORT, bind });
      socket.onDatagram = (datagram, from) => {
        try {
          const answer = this.answer(datagram, hostOf(from));
          if (answer) socket.send(answer, from);
        } catch (error) {
          this.warnOnce("Lockstride met an internal error in answering a LAN search. Please report it.", error);
        }
      };
      return socket;
    } catch (error) {
      const cause =
        error instanceof LockstrideError && error.code === "port-in-use" ? "it is in use" : messageOf(error);
      this.warnOnce(`LAN search cannot find this match without UDP port ${LAN_PORT}: ${cause}. Join it by address.`);
      this.reopening.setIn(REOPEN_AFTER_MS);
      return undefined;
    }
  }

  private answer(datagram: Uint8Array, asker: string): Uint8Array | undefined {
    const question = decodeQuestion(datagram);
    if (!question || this.isClosed) return undefined;
    this.gameHash ??= hashString(this.listing().game);
    if (question.gameHash !== this.gameHash || !this.isWithinRate(asker)) return undefined;
    const listing = this.listing();
    const notice = encodeNotice(listing);
    const parts = partsOf(notice);
    const bytes = parts[question.part];
    if (!bytes) return undefined;
    this.hostId ??= randomId(this.platform);
    return encodeAnswer({
      nonce: question.nonce,
      hostId: this.hostId,
      port: this.options.port,
      elapsedMs: Math.floor(listing.elapsedMs),
      noticeHash: hashBytes(notice),
      part: question.part,
      lastPart: parts.length - 1,
      bytes,
    });
  }

  private isWithinRate(asker: string): boolean {
    const now = this.platform.now();
    return this.askers.take(asker, now) && this.total.take(now);
  }

  private warnOnce(message: string, cause?: unknown): void {
    if (!this.hasWarned) this.platform.warn(message, cause);
    this.hasWarned = true;
  }
}

/** A match that answered. Its text is as the host sent it. */
export interface LanGame extends Notice {
  readonly address: Address;
  readonly elapsedMs: number;
}

/** Asks on each subnet for the matches of a game. */
export async function searchLan(platform: Platform, game: string, bind: string | undefined): Promise<LanGame[]> {
  const socket = await platform.lan!.open({ port: 0, bind });
  const search = { nonce: randomId(platform), gameHash: hashString(game) };
  const answers = new Answers();
  let lastPart = 0;
  const ask = (part: number) => socket.broadcast(encodeQuestion({ ...search, part }), LAN_PORT);
  socket.onDatagram = (datagram, from) => {
    const answer = decodeAnswer(datagram);
    if (answer?.nonce !== search.nonce) return;
    answers.add(answer, hostOf(from));
    // By broadcast too: a datagram for a shared port at one address reaches only one of the hosts there.
    while (lastPart < answer.lastPart) ask(++lastPart);
  };
  for (const waitMs of ROUND_WAITS_MS) {
    for (let part = 0; part <= lastPart; part++) ask(part);
    await new Promise<void>((resolve) => platform.setTimer(waitMs, resolve));
  }
  await socket.close();
  return answers.games.filter((found) => found.game === game);
}

/** Puts notices together, one for each host however many subnets it answers on. */
class Answers {
  private readonly partial = new Map<Address, { noticeHash: number; parts: (Uint8Array | undefined)[] }>();
  private readonly whole = new Map<string, LanGame>();

  get games(): LanGame[] {
    return [...new Map([...this.whole.values()].map((game) => [game.address, game])).values()];
  }

  add({ hostId, port, elapsedMs, noticeHash, part, lastPart, bytes }: Answer, host: string): void {
    const address = formatAddress(host, port);
    const known = this.partial.get(address);
    if (!known && this.partial.size >= MAX_ANSWERING_HOSTS) return;
    const isSame = known?.noticeHash === noticeHash && known.parts.length === lastPart + 1;
    const parts = isSame ? known.parts : new Array<Uint8Array | undefined>(lastPart + 1).fill(undefined);
    parts[part] = bytes;
    this.partial.set(address, { noticeHash, parts });
    if (parts.includes(undefined)) return;

    const joined = concatBytes(...(parts as Uint8Array[]));
    const notice = hashBytes(joined) === noticeHash ? decodeNotice(joined) : undefined;
    const key = `${hostId}:${port}`;
    const earlier = this.whole.get(key)?.address;
    if (!notice || (!earlier && this.whole.size >= MAX_ANSWERING_HOSTS)) return;
    // An address that can be passed on to a friend is the better one.
    this.whole.set(key, { ...notice, elapsedMs, address: earlier && !isLoopback(hostOf(earlier)) ? earlier : address });
  }
}

function randomId(platform: Platform): number {
  return new ByteReader(platform.randomBytes(4)).u32();
}
