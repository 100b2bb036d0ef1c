import { equalBytes } from "@noble/ciphers/utils.js";
import { cleanText } from "../base/text.ts";
import { heirSecretOf, inviteCodeOf, SECRET_BYTES } from "../connect/invite-code.ts";
import type { Listing, MachineMessage } from "../wire/coordinator.ts";
import type { Caller, Desk } from "./desk.ts";
import { Probe } from "./probe.ts";
import { ANY_CODE, type Attendance, type Bid } from "./registry.ts";
import { keyFor } from "./secret.ts";
import type { SignIn } from "./sign-in.ts";
import { StoreAwayError, type Vacant } from "./store.ts";

const STORE_AWAY = "it cannot reach its store (Redis) just now. Try again in a moment.";
const NOT_LISTED = {
  guest: "only a player with an account can publish a game here. Sign in first, or host with an invite code alone.",
  unavailable: "it cannot reach its accounts just now. Try again in a moment, or host with an invite code alone.",
};

type Wish = Pick<Bid, "code" | "isOwner" | "matchId" | "seats" | "listing" | "madeAt"> &
  Pick<MachineMessage<"claim">, "port" | "permit">;

/** A connection's claim on an invite code. */
export class Holding {
  /** What it last asked for, granted or not. It is kept to be written again, should the store lose it. */
  private wish: Wish | undefined;
  private isReleased = false;
  private held:
    | (Wish & { readonly unlistedAs: keyof typeof NOT_LISTED | undefined; readonly isInDoubt: boolean })
    | undefined;
  /** The code that its address was last charged for. */
  private paidCode: string | undefined;
  private probe: Probe | undefined;
  /** Claims and releases take effect in order, though a claim may wait for a ping. */
  private work: Promise<void> = Promise.resolve();
  private lastChange = 0;

  constructor(
    private readonly caller: Caller,
    private readonly signIn: SignIn,
    private readonly desk: Desk,
  ) {}

  /** The match as it is registered. */
  get match(): Pick<Bid, "seats" | "listing"> | undefined {
    return this.held;
  }

  claim({ secret, isOwner, matchId, seats, port, listing, permit }: MachineMessage<"claim">): void {
    const { line } = this.caller;
    if (!line.allows("claims")) line.hangUp("this machine changed its registration too often");
    else if (secret.length !== SECRET_BYTES) line.hangUp("the secret of its claim has the wrong length");
    if (!line.isOpen) return;
    const code = inviteCodeOf(isOwner ? heirSecretOf(secret) : secret);
    this.wish = { code, isOwner, matchId, seats, port, permit, listing: cleaned(listing), madeAt: this.desk.now() };
    this.isReleased = false;
    this.renew();
  }

  renew(): void {
    const { wish } = this;
    if (wish && !this.isReleased && this.caller.line.isOpen) void this.change(() => this.pursue(wish));
  }

  release(): void {
    if (!this.wish || this.isReleased) return;
    this.isReleased = true;
    void this.change(() => this.vacate("released"));
  }

  probed(token: Uint8Array): void {
    this.probe?.echoed(token);
  }

  async attendance(code: string): Promise<Attendance> {
    if (code === ANY_CODE && !this.held) return "absent";
    // A machine that has just reconnected sends its claim before any pong.
    if (!(await this.caller.line.ping()) || (code !== ANY_CODE && this.wish?.code !== code)) return "absent";
    return this.isReleased ? "released" : "claiming";
  }

  displace(code: string, reason: string): void {
    if (this.held?.code !== code) return;
    this.held = undefined;
    this.report(reason);
  }

  /** Resolves once the code is given up. */
  end(state: Vacant["state"]): Promise<void> {
    this.probe?.stop();
    return this.change(() => this.vacate(this.isReleased ? "released" : state));
  }

  /** Only the latest of the changes that wait is made, since each replaces the whole registration. */
  private change(step: () => Promise<void>): Promise<void> {
    const change = ++this.lastChange;
    this.work = this.work
      .then(() => (change === this.lastChange ? step() : undefined))
      .catch((error) => {
        if (!(error instanceof StoreAwayError)) this.caller.fail(error);
        // A host that has its code is not troubled: its claim is renewed when the store returns.
        else if (!this.held && !this.isReleased) this.report(STORE_AWAY);
      });
    return this.work;
  }

  /** A match that may not be listed still gets its code, which needs no account. */
  private async pursue(wish: Wish): Promise<void> {
    const { id: sessionId, fingerprint, line } = this.caller;
    if (this.held?.code !== wish.code) await this.vacate("released");
    if (wish.code !== this.paidCode && !(await this.desk.limits.newCodes.take(line.host))) {
      return this.report("too many games were registered from this address");
    }
    this.paidCode = wish.code;
    const unlistedAs = await this.obstacleToListing(wish);
    const listing = unlistedAs ? { ...wish.listing, isPublic: false } : wish.listing;
    const isWithdrawn = (): boolean => !line.isOpen;
    const hasHeld = this.showsPermit(wish, true) || this.showsPermit(wish, false);
    const { registry } = this.desk;
    const refusal = await registry.claim({ ...wish, listing, fingerprint, sessionId, hasHeld, isWithdrawn });
    if (!refusal) {
      this.held = { ...wish, listing, unlistedAs, isInDoubt: true };
      if ((wish.isOwner || !(await registry.isInDoubt(wish.code))) && this.held)
        this.held = { ...this.held, isInDoubt: false };
      this.startProbe(wish.port);
    }
    this.report(refusal);
  }

  private async obstacleToListing(wish: Wish): Promise<keyof typeof NOT_LISTED | undefined> {
    const { held, desk } = this;
    if (!wish.listing.isPublic || desk.login === "optional") return undefined;
    if (held?.listing.isPublic && held.matchId === wish.matchId) return undefined;
    if (await desk.registry.wasPublished(wish.code, wish.matchId, this.showsPermit(wish, true))) return undefined;
    const standing = await this.signIn.standing();
    return standing === "signed-in" ? undefined : standing;
  }

  private showsPermit(wish: Wish, isPublished: boolean): boolean {
    return wish.permit !== undefined && equalBytes(wish.permit, this.permitFor(wish, isPublished));
  }

  /** Shows a coordinator that has lost its records that this machine held the code, and whether in the list. */
  private permitFor({ code, matchId }: Wish, isPublished: boolean): Uint8Array {
    return keyFor(this.desk.secret, isPublished ? "permit" : "tenure", code, matchId, this.caller.fingerprint);
  }

  private async vacate(state: Vacant["state"]): Promise<void> {
    const { held } = this;
    this.held = undefined;
    if (held) await this.desk.registry.vacate(held.code, this.caller.id, state);
  }

  /** The address is the connection's own: a machine chooses the port and nothing else. */
  private startProbe(port: number | undefined): void {
    const { line } = this.caller;
    if (port === this.probe?.port) return;
    this.probe?.stop();
    this.probe = undefined;
    if (port === undefined || !line.isOpen || !line.allows("probes")) return;
    this.probe = new Probe(this.desk.probePort, line.host, port, () => this.held && this.report(undefined));
  }

  private report(refusal: string | undefined): void {
    const held = refusal ? undefined : this.held;
    const reason = refusal ?? (held?.unlistedAs && NOT_LISTED[held.unlistedAs]);
    this.caller.line.send({
      kind: "registered",
      accepted: !reason,
      reason,
      reachability: this.probe?.result ?? "unknown",
      needsAccount: held?.unlistedAs === "guest",
      permit:
        held && !held.isInDoubt
          ? this.permitFor(held, held.listing.isPublic && this.desk.login === "required")
          : undefined,
    });
  }
}

function cleaned(listing: Listing): Listing {
  const { title, description, tags, players } = listing;
  return {
    ...listing,
    title: cleanText(title),
    description: cleanText(description),
    tags: tags.map(cleanText),
    players: players.map(cleanText),
  };
}
