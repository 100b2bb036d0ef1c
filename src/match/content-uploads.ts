// An admin who is not the master changes the content. A page fetches this code when either end first needs it.
//
//   admin -> master   upload    without files: may I?
//   master -> admin   reply     empty for yes, and from now on the link takes a message that large; or else why not
//   admin -> master   upload    the whole list, with the bytes of the files that the match lacks
//   master -> admin   reply     empty once the content has changed, or else why it has not

import { bytesToHex } from "@noble/hashes/utils.js";
import { LockstrideError, messageOf } from "../base/errors.ts";
import { cleanText } from "../base/text.ts";
import type { Link, Stream } from "../link/link.ts";
import type { Seat } from "../lockstep/session/roster.ts";
import type { PackedContent } from "../lockstep/shared/content.ts";
import type { send } from "../lockstep/shared/send.ts";
import { MAX_CONTENT_BYTES } from "../wire/limits.ts";
import type { Message } from "../wire/messages.ts";
import type { ownContent } from "./content.ts";
import type { RunningMatch } from "./parts.ts";

/** The largest content, and its longest list. */
const MAX_UPLOAD_BYTES = MAX_CONTENT_BYTES + 8 * 1024 * 1024;
/** Play cannot start meanwhile, so an upload must end. */
const UPLOAD_TIMEOUT_MS = 10 * 60_000;
const LOOK_EVERY_MS = 20;
const TRANSFERS: typeof Stream.transfers = 2;
/** Console lines count from 1. */
const UPLOAD_REPLY_ID = 0;

type Files = NonNullable<Message<"upload">["files"]>;

export interface FetchUploads {
  fetchUploads(): Promise<{ Uploads: typeof Uploads }>;
}

export const fetchUploads: FetchUploads["fetchUploads"] = async () => ({ Uploads });

/** Given and not imported: a bundler would split the code that every page fetches around each module shared with this. */
interface Tools {
  readonly ownContent: typeof ownContent;
  readonly send: typeof send;
}

/** The methods throw the reason why not. */
interface Lobby {
  readonly isRematching: boolean;
  requireAdmin(seat: Seat | undefined): void;
  changeContent(packed: PackedContent, seat: Seat | undefined): void;
}

export class Uploads {
  /** This player's latest choice, until it sets out. */
  private wanted: PackedContent | undefined;
  private sent: Promise<void> | undefined;
  private reply: string | undefined;
  /** On the master: the one link that may upload. */
  private granted: Link | undefined;

  constructor(
    private readonly match: RunningMatch,
    private readonly lobby: Lobby,
    private readonly tools: Tools,
  ) {
    match.events.signals.on("reply", ({ id, text }) => {
      if (id === UPLOAD_REPLY_ID) this.reply = cleanText(text);
    });
  }

  get isReceiving(): boolean {
    return this.granted?.isOpen ?? false;
  }

  /** A choice that has not set out gives way to a later one, and shares its outcome. */
  send(packed: PackedContent): Promise<void> {
    this.wanted = packed;
    this.sent ??= this.sendWanted();
    return this.sent;
  }

  receive(link: Link, { files }: Message<"upload">): void {
    let text = "";
    try {
      if (files) this.take(link, files);
      else this.grant(link);
    } catch (error) {
      text = messageOf(error instanceof LockstrideError ? error : this.match.peer.fail(error));
    }
    this.tools.send(link, { kind: "reply", id: UPLOAD_REPLY_ID, text });
  }

  private async sendWanted(): Promise<void> {
    const { peer, timeline } = this.match;
    try {
      // Also after an upload, so that the caller goes on with the new content and the cleared readiness in view.
      for (await this.settle(); this.wanted; await this.settle()) {
        const packed = this.wanted;
        this.wanted = undefined;
        if (peer.master) this.lobby.changeContent(packed, timeline.ownSeat);
        else await this.upload(packed);
      }
    } finally {
      this.wanted = this.sent = undefined;
    }
  }

  /** Until this peer has a master and its content, and a rematch that it asked for has run. */
  private settle(): Promise<void> {
    const { peer, settings } = this.match;
    const hasContent = (): boolean => isSameHash(peer.context.content.packed.hash, settings.config.contentHash);
    return this.until(() => peer.role.condition === "settled" && hasContent() && !this.lobby.isRematching);
  }

  private async upload(packed: PackedContent): Promise<void> {
    const { context, role } = this.match.peer;
    const link = role.upstream?.link;
    await this.ask(link, undefined);
    const known = byHash(context.content.packed);
    const files = packed.list.map((listed) => {
      const key = bytesToHex(listed.hash);
      const bytes = known.has(key) ? undefined : packed.files[listed.name];
      if (bytes) known.set(key, bytes);
      return { listed, bytes };
    });
    context.content.offer(packed);
    await this.ask(link, files);
  }

  private async ask(link: Link | undefined, files: Files | undefined): Promise<void> {
    this.reply = undefined;
    if (link) this.tools.send(link, { kind: "upload", files }, files && TRANSFERS);
    await this.until(() => this.reply !== undefined || !link?.isOpen);
    if (this.reply) throw notAllowed(this.reply);
    if (this.reply === "") return;
    throw new LockstrideError(
      "unreachable",
      "The connection to the host was lost. The content may or may not have changed. Try again once it is back.",
    );
  }

  private grant(link: Link): void {
    this.lobby.requireAdmin(this.seatAt(link));
    if (this.isReceiving) throw notAllowed("Another admin's content is on its way. Try again once it is there.");
    this.granted = link;
    link.setReceiveLimit(TRANSFERS, MAX_UPLOAD_BYTES);
    const { clock } = this.match.peer.context;
    const giveUpAt = clock.now() + UPLOAD_TIMEOUT_MS;
    const isOver = (): boolean => this.granted !== link || !link.isOpen;
    this.until(() => isOver() || clock.now() > giveUpAt).then(
      () => isOver() || link.close(),
      // The match has closed, and its links with it.
      () => {},
    );
  }

  private take(link: Link, files: Files): void {
    if (link !== this.granted) throw notAllowed("The host did not ask for this content.");
    this.granted = undefined;
    link.setReceiveLimit(TRANSFERS, 0);
    const known = byHash(this.match.peer.context.content.packed);
    for (const { listed, bytes } of files) if (bytes) known.set(bytesToHex(listed.hash), bytes);
    const entries = files.map(({ listed: { name, size, hash } }) => {
      const bytes = known.get(bytesToHex(hash));
      if (bytes?.length === size) return [name, bytes] as const;
      throw notAllowed("The content lacks a file, as when another admin has changed it meanwhile. Try again.");
    });
    const size = entries.reduce((sum, [, bytes]) => sum + bytes.length, 0);
    if (size > MAX_CONTENT_BYTES) throw notAllowed("The content is larger than any match's.");
    const packed = this.tools.ownContent(Object.fromEntries(entries));
    const isAsListed = files.every(({ listed }, at) => {
      const found = packed.list[at];
      return found?.name === listed.name && isSameHash(found.hash, listed.hash);
    });
    if (!isAsListed) throw notAllowed("The content does not fit its list.");
    this.lobby.changeContent(packed, this.seatAt(link));
  }

  private seatAt(link: Link): Seat {
    const seat = this.match.peer.master?.parts.members.at(link)?.seat;
    if (seat) return seat;
    throw notAllowed("Only an admin who holds a seat may change the content.");
  }

  /** Rejects once the match has closed. */
  private async until(condition: () => boolean): Promise<void> {
    const { peer } = this.match;
    while (!peer.closedBy && !condition()) {
      await new Promise<void>((resolve) => peer.context.platform.setTimer(LOOK_EVERY_MS, resolve));
    }
    if (peer.closedBy) throw peer.closedBy;
  }
}

function notAllowed(message: string): LockstrideError {
  return new LockstrideError("not-allowed", message);
}

function isSameHash(one: Uint8Array, other: Uint8Array): boolean {
  return bytesToHex(one) === bytesToHex(other);
}

function byHash({ files, list }: PackedContent): Map<string, Uint8Array> {
  return new Map(list.map(({ name, hash }) => [bytesToHex(hash), files[name]!]));
}
