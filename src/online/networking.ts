import type { Timer } from "../base/timer.ts";
import type { Reachability } from "../connect/candidate-gatherer.ts";
import { Connector } from "../connect/connector.ts";
import { inviteCodeOf } from "../connect/invite-code.ts";
import type { RelayPolicy } from "../connect/relay-consent.ts";
import type { Route, TransportMux } from "../connect/transport-mux.ts";
import type { Peer } from "../lockstep/peer.ts";
import type { MatchConfig } from "../wire/messages.ts";
import type { Publisher } from "./publisher.ts";

const PUBLISH_EVERY_MS = 200;
const ROUTES_WORST_FIRST: readonly Route[] = ["relayed", "punched"];

interface NetworkSettings {
  readonly coordinator: URL | undefined;
  readonly bind: string | undefined;
  readonly relay: RelayPolicy | undefined;
  /** Of the player's account, if this coordinator may be shown it. */
  readonly token: string | undefined;
}

/** A peer's presence on the network: its way to a coordinator, and through that to other peers. */
export class Networking {
  connector: Connector | undefined;
  bind: string | undefined;
  /** Of the player's account, by the coordinator's word. */
  username: Promise<string> | undefined;
  /** There once this peer has the code for leading. */
  publisher: Publisher | undefined;
  private readonly timer: Timer;

  constructor(
    private readonly peer: Readonly<Pick<Peer, "closedBy" | "context" | "master" | "role">>,
    readonly mux: TransportMux,
  ) {
    this.timer = peer.context.clock.timer(() => this.publish());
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
      registered: (...result) => this.publisher?.registered(...result),
    });
    this.connector = connector;
    this.username = token === undefined ? undefined : connector.client.identify(token);
    // A joiner hears of a bad token when it asks for its join key.
    this.username?.catch(() => {});
    dialler.use({
      dial: (fingerprint, addresses) =>
        connector.call(fingerprint, this.config?.seatPass ?? this.config?.matchId ?? "", addresses).link,
      checkMaster: (master) => connector.client.checkMaster(this.invite ?? "", master),
      closedAt: (master) => connector.client.closedAt(master),
      invite: () => this.invite,
      verificationKey: () => connector.client.verificationKey,
    });
  }

  /** Only a seat that the coordinator knows of can inherit the code, so it must hear of each at once. */
  seatsChanged(): void {
    if (this.connector) this.timer.setIn(0);
  }

  /** The connector goes later, with the mux, since the last goodbyes may need its relay. */
  stop(): Promise<unknown> | undefined {
    this.timer.stop();
    this.tellPlaying();
    return this.publisher?.stop();
  }

  /** Tells the coordinator and the LAN what has changed. */
  publish(): void {
    this.timer.setIn(PUBLISH_EVERY_MS);
    this.tellPlaying();
    this.publisher?.publish();
  }

  private get config(): MatchConfig | undefined {
    return this.peer.context.membership.settings?.config;
  }

  private tellPlaying(): void {
    const { closedBy, context } = this.peer;
    const isPlaying = this.username && !closedBy && context.membership.timeline?.ownSeat;
    this.connector?.client.setPlaying((isPlaying && this.invite) || undefined);
  }
}
