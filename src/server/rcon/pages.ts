// Clients disagree on how a reply of several packets ends, and some read only the first. So each is one packet.

import { MAX_REPLY_SIZE } from "./packets.ts";

export const MORE = "/more";
const CONTINUED = `\n[Send ${MORE} for the rest.]`;
/** Most clients read a packet of any size, as Factorio sends them. */
const PAGE_BYTES = MAX_REPLY_SIZE - 100;
/** With `CONTINUED`, under the 3,700 bytes at which rcon-srcds expects another packet. */
const SMALL_PAGE_BYTES = 3600;
/** The ids with which rcon-srcds and mcrcon always sign in. Both would lose the end of a large packet unnoticed. */
const SMALL_PAGE_CLIENTS = [0x999, 0xbadc0de];
const NEWLINE = 0x0a;

/** Hands out one connection's latest reply, a page at a time. */
export class Pager {
  private rest: Buffer = Buffer.alloc(0);
  private readonly pageBytes: number;

  constructor(signInId: number) {
    this.pageBytes = SMALL_PAGE_CLIENTS.includes(signInId) ? SMALL_PAGE_BYTES : PAGE_BYTES;
  }

  first(reply: string): string {
    this.rest = Buffer.from(reply);
    return this.take();
  }

  next(): string {
    return this.rest.length > 0 ? this.take() : "There is no more.";
  }

  private take(): string {
    const end = endOfPage(this.rest, this.pageBytes);
    const page = this.rest.toString("utf8", 0, end);
    this.rest = this.rest.subarray(end);
    return this.rest.length > 0 ? page + CONTINUED : page;
  }
}

/** After a line if one ends there, and else between two characters. */
function endOfPage(text: Buffer, pageBytes: number): number {
  if (text.length <= pageBytes) return text.length;
  const lineEnd = text.lastIndexOf(NEWLINE, pageBytes - 1);
  if (lineEnd >= 0) return lineEnd + 1;
  let end = pageBytes;
  while ((text[end]! & 0xc0) === 0x80) end--;
  return end;
}

/** The text of a page that another one follows; nothing for the last. */
export function continuedText(page: string): string | undefined {
  return page.endsWith(CONTINUED) ? page.slice(0, -CONTINUED.length) : undefined;
}
