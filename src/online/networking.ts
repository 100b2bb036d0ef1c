import { equalBytes } from "@noble/ciphers/utils.js";
import { LockstrideError } from "../base/errors.ts";
import { extrasOf } from "../base/platform.ts";
import type { Timer } from "../base/timer.ts";
import type { Reachability } from "../connect/candidate-gatherer.ts";
import { Connector } from "../connect/connector.ts";
import type { Listing } from "../connect/coordinator-client.ts";
import { inviteCodeOf, ownerSecretOf, SECRET_BYTES, successorSecretOf } from "../connect/invite-code.ts";
import type * as Lan from "../connect/lan.ts";
import type { RelayPolicy } from "../connect/relay-consent.ts";
import type { Route, TransportMux } from "../connect/transport-mux.ts";
import type { Peer } from "../lockstep/peer.ts";
import type { Joined } from "../lockstep/shared/membership.ts";
import type { MatchConfig } from "../wire/messages.ts";

const PUBLISH_EVERY_MS = 200;
const FIRST_CONTACT_TIMEOUT_MS = 5000;
const ROUTES_WORST_FIRST: readonly Route[] = ["relayed", "punched"];

interface NetworkSettings {
  readonly coordinator: URL | undefined;
  readonly bind: string | undefined;
  readonly relay: RelayPolicy | undefined;
  /** Of the player's account, if this coordinator may be shown it. */
  readonly token: string | undefined;
}

/** A peer's presence on the network: its way to a coordinator, and, while it is the master, the match's listing. */
export class Networking {
  connector: Connector | undefined;
  private bind: string | undefined;
  private lan: Lan.LanResponder | undefined;
  private closings: Promise<unknown> = Promise.resolve();
  /** Why the coordinator refused the latest registration, if it did. */
  refusal: LockstrideError | undefined;
  private username: Promise<string> | undefined;
  private onRegistered: (() => void) | undefined;
  private onStopped: (() => void) | undefined;
  /** Of a code that this machine made, or had on the page before. */
  private secrets: { owner: Uint8Array | undefined; successor: Uint8Array } | undefined;
  private readonly timer: Timer;

  constructor(
    private readonly peer: Readonly<Pick<Peer, "closedBy" | "context" | "master" | "role">>,
    readonly mux: TransportMux,
  ) {
    this.timer = peer.context.clock.timer(() => this.publish());
  }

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

  get invite(): string | null {
    const listing = this.config?.listing;
    return listing?.successorSecret ? inviteCodeOf(listing.successorSecret) : (listing?.invite ?? null);
  }

  get reachability(): Reachability {
    return this.connector?.reachability ?? "unknown";
  }

  get route(): Route {
    const { master, role } = this.peer;
    const members = master?.parts.members.all ?? (role.upstream ? [role.upstream] : []);
    const routes = members.map(({ link }) => this.mux.routeOf(link.address));
    return ROUTES_WORST_FIRST.find((route) => routes.includes(route)) ?? "direct";
  }

  /** Call once the mux has its socket. */
  start({ coordinator, bind, relay = "allow", token }: NetworkSettings): void {
    const { peer } = this;
    const { dialler, endpoint, platform, self } = peer.context;
    this.bind = bind;
    this.timer.setIn(0);
    if (!coordinator) return;
    const connector = new Connector(platform, this.mux, endpoint, {
      coordinator,
      bind,
      relay,
      keys: self.options.keys,
      admits: (pass) =>
        pass === this.config?.seatPass ||
        (peer.master !== undefined && (pass === this.config?.matchId || pass === this.invite)),
      isUrgent: () => peer.role.condition === "reconnecting",
      registered: (accepted, reason, needsAccount) => {
        const message = `The coordinator refused this match: ${reason ?? "no reason was given"}`;
        // Nobody awaits a server's later registrations, and its operator would not learn why it is gone from the list.
        const isNews = !accepted && !this.onRegistered && message !== this.refusal?.message;
        if (isNews && this.config?.dedicated) platform.warn(message);
        this.refusal = accepted
          ? undefined
          : new LockstrideError(needsAccount ? "unverified" : "not-allowed", message).with(
              needsAccount ? {} : { case: "not-registered" },
            );
        this.onRegistered?.();
      },
    });
    this.connector = connector;
    this.username = token === undefined ? undefined : connector.client.identify(token);
    // A joiner hears of a bad token when it asks for its join key.
    this.username?.catch(() => {});
    dialler.use({
      dial: (fingerprint, addresses) =>
        connector.call(fingerprint, this.config?.seatPass ?? this.config?.matchId ?? "", addresses).link,
      checkMaster: (master) => connector.client.checkMaster(this.invite ?? "", master),
      invite: () => this.invite,
      verificationKey: () => connector.client.verificationKey,
    });
  }

  /**
   * Resolves once the host has its verification key and any invite code leads here, to the username if it has an account.
   * Rejects at once when the match closes.
   */
  async firstContact(coordinator: URL): Promise<string | undefined> {
    const { client } = this.connector!;
    const registered = this.invite && new Promise<void>((resolve) => (this.onRegistered = resolve));
    const stopped = new Promise<void>((resolve) => (this.onStopped = resolve));
    const cancel = this.peer.context.platform.setTimer(FIRST_CONTACT_TIMEOUT_MS, this.onStopped!);
    this.publish();
    const contact = Promise.all([this.username, client.whenConnected(), registered]);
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
      if (this.refusal!.code === "unverified") return this.username;
      if (this.ownerSecret || (await this.connector!.client.lookUp(this.invite!)).state === "open") throw error;
    }
    // The coordinator has forgotten the match, and believes no successor then.
    this.secrets = undefined;
    settings.amend({
      listing: { ...settings.config.listing, successorSecret: this.successorSecretFor(settings.config) },
    });
    return this.renewContact(coordinator, settings);
  }

  /** Only a seat that the coordinator knows of can inherit the code, so it must hear of each at once. */
  seatsChanged(): void {
    if (this.connector) this.timer.setIn(0);
  }

  /** Back to offline, after a failure to go online. */
  async withdraw(): Promise<void> {
    this.connector = undefined;
    this.peer.context.dialler.use(undefined);
    this.publish();
    await Promise.all([this.mux.close(), this.closings]);
  }

  /** The connector goes later, with the mux, since the last goodbyes may need its relay. */
  stop(): Promise<unknown> {
    this.timer.stop();
    this.register();
    this.onStopped?.();
    return Promise.all([this.lan?.close(), this.closings]);
  }

  private get config(): MatchConfig | undefined {
    return this.peer.context.membership.settings?.config;
  }

  private publish(): void {
    const { platform } = this.peer.context;
    const port = this.peer.context.port();
    const master = this.peer.master?.parts;
    this.timer.setIn(PUBLISH_EVERY_MS);
    if (this.connector?.client.isIdentityTaken) this.onStopped?.();
    const { LanResponder } = extrasOf<typeof Lan>(platform);
    if (LanResponder && port !== null && master?.settings.config.listing.isOnLan) {
      const { settings, timeline } = master;
      this.lan ??= new LanResponder(platform, { port, bind: this.bind }, () => this.listing({ settings, timeline }));
    } else if (this.lan) {
      this.closings = Promise.all([this.closings, this.lan.close()]);
      this.lan = undefined;
    }
    this.register();
  }

  private register(): void {
    const { closedBy, context } = this.peer;
    const master = this.peer.master?.parts;
    const secret = master?.settings.config.listing.successorSecret;
    const owner = secret && this.secrets && equalBytes(secret, this.secrets.successor) ? this.ownerSecret : undefined;
    const isPlaying = this.username && !closedBy && context.membership.timeline?.ownSeat;
    this.connector?.client.setPlaying((isPlaying && this.invite) || undefined);
    this.connector?.client.register(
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
