import type { RuleId } from "../../base/rules.ts";
import { UNEXPECTED_MESSAGE } from "../../base/violations.ts";
import { type Link, Stream } from "../../link/link.ts";
import { compress } from "../../state/compress.ts";
import { encodeMessage, type Message } from "../../wire/messages.ts";
import { type PackedContent, PIECE_BYTES } from "../shared/content.ts";

/** Enough to keep a fast link busy until the next review. */
const BACKLOG_BYTES = 4 * 1024 * 1024;
/** Starting the compressor costs about as much as this does. */
const MIN_WORK_BYTES = 2048;

interface Order {
  /** The next piece comes last. Absent until the joiner has answered the list. */
  pieces?: { file: number; offset: number }[];
  sentBytes: number;
}

/** The master's end of follower/content-fetch.ts. A piece is compressed when it is first wanted, and then shared. */
export class ContentSupply {
  private readonly orders = new WeakMap<Link, Order>();
  private readonly messages = new Map<string, Uint8Array>();
  private listMessage: Uint8Array | undefined;

  constructor(private readonly content: PackedContent) {}

  offer(link: Link): void {
    this.listMessage ??= encodeMessage({ kind: "contentList", files: this.content.list });
    this.orders.set(link, { sentBytes: 0 });
    link.sendMessage(Stream.transfers, this.listMessage);
  }

  /** Takes the one answer to the list, which may name each file once. */
  takeOrder(link: Link, { files, skippedPieces }: Message<"contentWanted">): RuleId | undefined {
    const { list } = this.content;
    const order = this.orders.get(link);
    const isSound = files.every((file, at) => file < list.length && file > (files[at - 1] ?? -1));
    if (!order || order.pieces || !isSound) return UNEXPECTED_MESSAGE;
    const piecesOf = (file: number) =>
      Array.from({ length: Math.ceil(list[file]!.size / PIECE_BYTES) }, (_, at) => ({
        file,
        offset: at * PIECE_BYTES,
      }));
    order.pieces = files.flatMap(piecesOf).slice(skippedPieces).reverse();
    return undefined;
  }

  owes(link: Link): boolean {
    return (this.orders.get(link)?.pieces?.length ?? 0) > 0;
  }

  /** Whether the link has yet to answer the list, or to get what it asked for. */
  isOpenFor(link: Link): boolean {
    return this.orders.has(link) && this.orders.get(link)!.pieces?.length !== 0;
  }

  private sentBytes(link: Link): number {
    return this.orders.get(link)?.sentBytes ?? 0;
  }

  /** Sends what the links have room for, but compresses only about one piece. Returns whether to call again at once. */
  send(links: readonly Link[]): boolean {
    let workBytes = 0;
    // Whoever has had the least goes first, so that no download starves another.
    for (const link of links.toSorted((a, b) => this.sentBytes(a) - this.sentBytes(b))) {
      const order = this.orders.get(link)!;
      while (this.owes(link) && !link.isClosed && link.backlog(Stream.transfers) < BACKLOG_BYTES) {
        if (workBytes >= PIECE_BYTES) return true;
        const { file, offset } = order.pieces!.pop()!;
        let message = this.messages.get(`${file} ${offset}`);
        if (!message) {
          const plain = this.content.files[this.content.list[file]!.name]!.subarray(offset, offset + PIECE_BYTES);
          message = encodeMessage({ kind: "content", piece: compress(plain) });
          this.messages.set(`${file} ${offset}`, message);
          workBytes += Math.max(plain.length, MIN_WORK_BYTES);
        }
        link.sendMessage(Stream.transfers, message);
        order.sentBytes += message.length;
      }
    }
    return false;
  }
}
