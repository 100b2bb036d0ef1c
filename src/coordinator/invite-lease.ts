import { equalBytes } from "@noble/ciphers/utils.js";
import { cleanText } from "../base/text.ts";
import { inviteCodeOf, SECRET_BYTES, successorSecretOf } from "../connect/invite-code.ts";
import type { Listing, MachineMessage } from "../wire/coordinator.ts";
import { ANY_CODE, type Claim, type HolderStatus } from "./invite-registry.ts";
import { Probe } from "./probe.ts";
import { keyFor } from "./secret.ts";
import type { SessionContext, SessionHandle } from "./session-context.ts";
import type { SignIn } from "./sign-in.ts";
import { StoreUnavailableError, type Vacant } from "./store.ts";

const STORE_UNAVAILABLE = "it cannot reach its store (Redis) just now. Try again in a moment.";
const NOT_LISTED = {
  guest: "only a player with an account can publish a game here. Sign in first, or host with an invite code alone.",
  unavailable: "it cannot reach its accounts just now. Try again in a moment, or host with an invite code alone.",
};

type LeaseRequest = Pick<Claim, "code" | "isOwner" | "matchId" | "seats" | "listing" | "madeAt"> &
  Pick<MachineMessage<"claim">, "port" | "permit">;

/** A connection's claim on an invite code. */
export class InviteLease {
  /** What it last asked for, granted or not. It is kept to be written again, should the store lose it. */
  private wanted: LeaseRequest | undefined;
  private isReleased = false;
  private held:
    | (LeaseRequest & { readonly unlistedAs: keyof typeof NOT_LISTED | undefined; readonly isInDoubt: boolean })
    | undefined;
  /** The code that its address was last charged for. */
  private paidCode: string | undefined;
  private probe: Probe | undefined;
  /** Claims and releases take effect in order, though a claim may wait for a ping. */
  private work: Promise<void> = Promise.resolve();
  private lastChange = 0;

  constructor(
    private readonly session: SessionHandle,
    private readonly signIn: SignIn,
    private readonly context: SessionContext,
  ) {}

  /** The match as it is registered. */
  get match(): Pick<Claim, "seats" | "listing"> | undefined {
    return this.held;
  }

  claim({ secret, isOwner, matchId, seats, port, listing, permit }: MachineMessage<"claim">): void {
    const { connection } = this.session;
    if (!connection.allows("claims")) connection.disconnect("this machine changed its registration too often");
    else if (secret.length !== SECRET_BYTES) connection.disconnect("the secret of its claim has the wrong length");
    if (!connection.isOpen) return;
    const code = inviteCodeOf(isOwner ? successorSecretOf(secret) : secret);
    this.wanted = {
      code,
      isOwner,
      matchId,
      seats,
      port,
      permit,
      listing: { ...cleaned(listing), ...(connection.activity && { isPublic: false, isShownToFriends: false }) },
      madeAt: this.context.now(),
    };
    this.isReleased = false;
    this.renew();
  }

  renew(): void {
    const { wanted } = this;
    if (wanted && !this.isReleased && this.session.connection.isOpen) void this.change(() => this.acquire(wanted));
  }

  release(): void {
    if (!this.wanted || this.isReleased) return;
    this.isReleased = true;
    void this.change(() => this.vacate("released"));
  }

  probed(token: Uint8Array): void {
    this.probe?.echoed(token);
  }

  async holderStatus(code: string): Promise<HolderStatus> {
    if (code === ANY_CODE && !this.held) return "absent";
    // A machine that has just reconnected sends its claim before any pong.
    if (!(await this.session.connection.ping()) || (code !== ANY_CODE && this.wanted?.code !== code)) return "absent";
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
        if (!(error instanceof StoreUnavailableError)) this.session.fail(error);
        // A host that has its code is not troubled: its claim is renewed when the store returns.
        else if (!this.held && !this.isReleased) this.report(STORE_UNAVAILABLE);
      });
    return this.work;
  }

  /** A match that may not be listed still gets its code, which needs no account. */
  private async acquire(wanted: LeaseRequest): Promise<void> {
    const { id: sessionId, fingerprint, connection } = this.session;
    if (this.held?.code !== wanted.code) await this.vacate("released");
    const isPaid = wanted.code === this.paidCode || connection.isFleet;
    if (!isPaid && !(await this.context.limits.newCodes.take(connection.host))) {
      return this.report("too many games were registered from this address");
    }
    this.paidCode = wanted.code;
    const unlistedAs = await this.whyNotListed(wanted);
    const listing = unlistedAs ? { ...wanted.listing, isPublic: false } : wanted.listing;
    const isWithdrawn = (): boolean => !connection.isOpen;
    const hasHeld = this.showsPermit(wanted, true) || this.showsPermit(wanted, false);
    const { registry } = this.context;
    const { activity } = connection;
    const refusal = await registry.claim({
      ...wanted,
      listing,
      activity,
      fingerprint,
      sessionId,
      hasHeld,
      isWithdrawn,
    });
    if (!refusal) {
      this.held = { ...wanted, listing, unlistedAs, isInDoubt: true };
      if ((wanted.isOwner || !(await registry.isInDoubt(wanted.code))) && this.held)
        this.held = { ...this.held, isInDoubt: false };
      this.startProbe(wanted.port);
    }
    this.report(refusal);
  }

  private async whyNotListed(wanted: LeaseRequest): Promise<keyof typeof NOT_LISTED | undefined> {
    const { held, context } = this;
    if (!wanted.listing.isPublic || context.login === "optional") return undefined;
    if (held?.listing.isPublic && held.matchId === wanted.matchId) return undefined;
    if (await context.registry.wasPublished(wanted.code, wanted.matchId, this.showsPermit(wanted, true)))
      return undefined;
    const standing = await this.signIn.status();
    return standing === "signed-in" ? undefined : standing;
  }

  private showsPermit(wanted: LeaseRequest, isPublished: boolean): boolean {
    return wanted.permit !== undefined && equalBytes(wanted.permit, this.permitFor(wanted, isPublished));
  }

  /** Shows a coordinator that has lost its records that this machine held the code, and whether in the list. */
  private permitFor({ code, matchId }: LeaseRequest, isPublished: boolean): Uint8Array {
    return keyFor(this.context.secret, isPublished ? "permit" : "tenure", code, matchId, this.session.fingerprint);
  }

  private async vacate(state: Vacant["state"]): Promise<void> {
    const { held } = this;
    this.held = undefined;
    if (held) await this.context.registry.vacate(held.code, this.session.id, state);
  }

  /** The address is the connection's own: a machine chooses the port and nothing else. */
  private startProbe(port: number | undefined): void {
    const { connection } = this.session;
    if (port === this.probe?.port) return;
    this.probe?.stop();
    this.probe = undefined;
    if (port === undefined || connection.activity || !connection.isOpen || !connection.allows("probes")) return;
    this.probe = new Probe(this.context.probePort, connection.host, port, () => this.held && this.report(undefined));
  }

  private report(refusal: string | undefined): void {
    const held = refusal ? undefined : this.held;
    const reason = refusal ?? (held?.unlistedAs && NOT_LISTED[held.unlistedAs]);
    this.session.connection.send({
      kind: "registered",
      accepted: !reason,
      reason,
      reachability: this.probe?.result ?? "unknown",
      needsAccount: held?.unlistedAs === "guest",
      permit:
        held && !held.isInDoubt
          ? this.permitFor(held, held.listing.isPublic && this.context.login === "required")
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
