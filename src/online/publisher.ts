import { equalBytes } from "@noble/ciphers/utils.js";
import { LockstrideError } from "../base/errors.ts";
import { extrasOf } from "../base/platform.ts";
import type { Connector } from "../connect/connector.ts";
import type { Listing } from "../connect/coordinator-client.ts";
import { ownerSecretOf, SECRET_BYTES, successorSecretOf } from "../connect/invite-code.ts";
import type * as Lan from "../connect/lan.ts";
import { Registration } from "../connect/registration.ts";
import type { TransportMux } from "../connect/transport-mux.ts";
import type { Peer } from "../lockstep/peer.ts";
import type { Joined } from "../lockstep/shared/membership.ts";
import type { MatchConfig } from "../wire/messages.ts";

const FIRST_CONTACT_TIMEOUT_MS = 5000;

/** The part of `Networking` that it uses. */
interface Networking {
  connector: Connector | undefined;
  readonly mux: TransportMux;
  readonly bind: string | undefined;
  readonly invite: string | null;
  readonly username: Promise<string> | undefined;
  publish(): void;
}

/** While its peer is the master, keeps the match's invite code and listing at the coordinator, and answers on the LAN. */
export class Publisher {
  private lan: Lan.LanResponder | undefined;
  private closings: Promise<unknown> = Promise.resolve();
  /** Why the coordinator refused the latest registration, if it did. */
  refusal: LockstrideError | undefined;
  private onRegistered: (() => void) | undefined;
  private onStopped: (() => void) | undefined;
  /** Of a code that this machine made, or had on the page before. */
  private secrets: { owner: Uint8Array | undefined; successor: Uint8Array } | undefined;

  constructor(
    private readonly peer: Readonly<Pick<Peer, "closedBy" | "context" | "master">>,
    private readonly networking: Networking,
  ) {}

  get ownerSecret(): Uint8Array | undefined {
    return this.secrets?.owner;
  }

  /** What this machine gives the players with a code of its own, so that any of them can keep it alive. */
  successorSecretFor({ dedicated }: MatchConfig): Uint8Array {
    const { platform, rules, self } = this.peer.context;
    if (this.secrets) return this.secrets.successor;
    const owner = dedicated ? ownerSecretOf(self.options.keys, rules.name) : platform.randomBytes(SECRET_BYTES);
    this.secrets = { owner, successor: successorSecretOf(owner) };
    return this.secrets.successor;
  }

  /** Goes on with the code that the match had. */
  inherit(successor: Uint8Array, owner: Uint8Array | undefined): void {
    this.secrets = { successor, owner: owner && equalBytes(successorSecretOf(owner), successor) ? owner : undefined };
  }

  registered(accepted: boolean, reason: string | undefined, needsAccount: boolean): void {
    const message = `The coordinator refused this match: ${reason ?? "no reason was given"}`;
    // Nobody awaits a server's later registrations, and its operator would not learn why it is gone from the list.
    const isNews = !accepted && !this.onRegistered && message !== this.refusal?.message;
    if (isNews && this.peer.context.membership.settings?.config.dedicated) this.peer.context.platform.warn(message);
    this.refusal = accepted
      ? undefined
      : new LockstrideError(needsAccount ? "unverified" : "not-allowed", message).with(
          needsAccount ? {} : { case: "not-registered" },
        );
    this.onRegistered?.();
  }

  /**
   * Resolves once the host has its verification key and any invite code leads here, to the username if it has an account.
   * Rejects at once when the match closes.
   */
  async firstContact(coordinator: URL): Promise<string | undefined> {
    const { client } = this.networking.connector!;
    const registered = this.networking.invite && new Promise<void>((resolve) => (this.onRegistered = resolve));
    const stopped = new Promise<void>((resolve) => (this.onStopped = resolve));
    const cancel = this.peer.context.platform.setTimer(FIRST_CONTACT_TIMEOUT_MS, this.onStopped!);
    this.networking.publish();
    const contact = Promise.all([this.networking.username, client.whenConnected(), registered]);
    const answers = await Promise.race([contact, stopped]).finally(cancel);
    this.onRegistered = undefined;
    if (this.peer.closedBy) throw this.peer.closedBy;
    if (answers && this.refusal) throw this.refusal;
    if (answers) return answers[0];
    if (client.isIdentityTaken) {
      const fix = "Leave that match first, or host with another identity or dataDir.";
      const message = `This identity hosts another match that is still running. ${fix}`;
      throw new LockstrideError("not-allowed", message).with({ case: "not-registered" });
    }
    const cause = client.lastFailure ?? (client.isConnected ? "its stores do not answer" : "it did not answer");
    const fix = "Check its URL, and that it is running.";
    throw new LockstrideError(
      "unreachable",
      `The coordinator at ${coordinator.origin} cannot be reached: ${cause}. ${fix}`,
    ).with({ case: "coordinator" });
  }

  /** `firstContact` for a match that is hosted again. It is refused only if another player has taken it over meanwhile. */
  async renewContact(coordinator: URL, settings: Joined["settings"]): Promise<string | undefined> {
    try {
      return await this.firstContact(coordinator);
    } catch (error) {
      if (error !== this.refusal) throw error;
      // It has its code, and only the list wants an account.
      if (this.refusal!.code === "unverified") return this.networking.username;
      if (
        this.ownerSecret ||
        (await this.networking.connector!.client.lookUp(this.networking.invite!)).state === "open"
      )
        throw error;
    }
    // The coordinator has forgotten the match, and believes no successor then.
    this.secrets = undefined;
    settings.amend({
      listing: { ...settings.config.listing, successorSecret: this.successorSecretFor(settings.config) },
    });
    return this.renewContact(coordinator, settings);
  }

  /** Back to offline, after a failure to go online. */
  async withdraw(): Promise<void> {
    const { networking } = this;
    networking.connector = undefined;
    this.peer.context.dialler.use(undefined);
    networking.publish();
    await Promise.all([networking.mux.close(), this.closings]);
  }

  stop(): Promise<unknown> {
    this.register();
    this.onStopped?.();
    return Promise.all([this.lan?.close(), this.closings]);
  }

  publish(): void {
    const { platform } = this.peer.context;
    const port = this.peer.context.port();
    const master = this.peer.master?.parts;
    if (this.networking.connector?.client.isIdentityTaken) this.onStopped?.();
    const { LanResponder } = extrasOf<typeof Lan>(platform);
    if (LanResponder && port !== null && master?.settings.config.listing.isOnLan) {
      const { settings, timeline } = master;
      this.lan ??= new LanResponder(platform, { port, bind: this.networking.bind }, () =>
        this.listing({ settings, timeline }),
      );
    } else if (this.lan) {
      this.closings = Promise.all([this.closings, this.lan.close()]);
      this.lan = undefined;
    }
    this.register();
  }

  private register(): void {
    const { context } = this.peer;
    const client = this.networking.connector?.client;
    const master = this.peer.master?.parts;
    const secret = master?.settings.config.listing.successorSecret;
    const owner = secret && this.secrets && equalBytes(secret, this.secrets.successor) ? this.ownerSecret : undefined;
    client?.enableClaims(Registration);
    client?.register(
      secret && {
        secret: owner ?? secret,
        isOwner: owner !== undefined,
        matchId: master.settings.config.matchId,
        seats: master.timeline.session.roster.humans.map(({ fingerprint }) => fingerprint),
        port: context.port(),
        listing: this.listing(master),
      },
    );
  }

  private listing({ settings: { config }, timeline: { log, ran, session } }: Joined): Listing {
    const { rules, rulesFingerprint } = this.peer.context;
    const { visibility, isShownToFriends, title, description, tags } = config.listing;
    return {
      game: rules.name,
      version: rules.version,
      scenario: rulesFingerprint.rulesHash,
      isPublic: visibility === "public",
      isShownToFriends,
      title,
      description,
      tags,
      players: session.roster.held.map(({ name }) => name),
      maxPlayers: config.maxPlayers,
      elapsedMs: Math.round(((log.tickAt(ran.turn) ?? 0) * 1000) / rules.tickRate),
      isRunning: session.isStepping,
      hasPassword: config.passwordKey !== undefined,
    };
  }
}
