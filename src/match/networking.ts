import { equalBytes } from "@noble/ciphers/utils.js";
import type { Alarm } from "../base/alarm.ts";
import { LockstrideError } from "../base/errors.ts";
import { Connector, type Reachability } from "../connect/connector.ts";
import type { Listing } from "../connect/coordinator-client.ts";
import { heirSecretOf, inviteCodeOf, ownerSecretOf } from "../connect/invite-code.ts";
import { LanResponder } from "../connect/lan.ts";
import type { RelayPolicy } from "../connect/relay-consent.ts";
import type { Route, Switchboard } from "../connect/switchboard.ts";
import { Follower } from "../lockstep/follower/follower.ts";
import type { Machine } from "../lockstep/machine.ts";
import { Master } from "../lockstep/master/master.ts";

const PUBLISH_EVERY_MS = 200;
const FIRST_REGISTRATION_TIMEOUT_MS = 5000;
const ROUTES_WORST_FIRST: readonly Route[] = ["relayed", "punched"];

/** A machine's presence on the network: its way to a coordinator, and, while it is the master, the match's listing. */
export class Networking {
  connector: Connector | undefined;
  private bind: string | undefined;
  private lan: LanResponder | undefined;
  private closings: Promise<unknown> = Promise.resolve();
  private onRegistered: ((refusal: string | undefined) => void) | undefined;
  private readonly ownerSecret: Uint8Array;
  /** What a match that this machine founds gives its players, so that any of them can keep its code alive. */
  readonly heirSecret: Uint8Array;
  private readonly alarm: Alarm;

  constructor(
    private readonly machine: Machine,
    readonly switchboard: Switchboard,
  ) {
    this.ownerSecret = ownerSecretOf(machine.occupant.keys, machine.rules.name);
    this.heirSecret = heirSecretOf(this.ownerSecret);
    this.alarm = machine.alarm(() => this.publish());
  }

  get invite(): string | null {
    const secret = this.machine.charter?.listing.heirSecret;
    return secret ? inviteCodeOf(secret) : null;
  }

  get reachability(): Reachability {
    return this.connector?.reachability ?? "unknown";
  }

  get route(): Route {
    const { role } = this.machine;
    const members = role instanceof Master ? [...role.members.values()] : role instanceof Follower ? [role] : [];
    const routes = members.map(({ link }) => this.switchboard.routeOf(link.address));
    return ROUTES_WORST_FIRST.find((route) => routes.includes(route)) ?? "direct";
  }

  /** Call once the switchboard has its socket. */
  start(options: { coordinator: URL | undefined; bind: string | undefined; relay: RelayPolicy | undefined }): void {
    const { coordinator, bind, relay = "allow" } = options;
    const { machine } = this;
    this.bind = bind;
    this.alarm.ringIn(0);
    if (!coordinator) return;
    const connector = new Connector(machine.platform, this.switchboard, machine.endpoint, {
      coordinator,
      bind,
      relay,
      keys: machine.occupant.keys,
      admits: (pass) => pass === machine.charter?.matchId || (machine.role instanceof Master && pass === this.invite),
      isUrgent: () => machine.role.condition === "reconnecting",
      registered: (accepted, reason) => this.onRegistered?.(accepted ? undefined : (reason ?? "no reason was given")),
    });
    this.connector = connector;
    machine.dialler = {
      isSignalled: true,
      dial: (fingerprint, addresses) => connector.call(fingerprint, machine.charter!.matchId, addresses).link,
      confirmGone: async (master) =>
        !!this.invite && (await connector.client.checkMaster(this.invite, master)) === "gone",
    };
  }

  /** Resolves once the invite code leads here. Rejects at once when the match closes. */
  firstRegistration(coordinator: URL): Promise<void> {
    const { machine } = this;
    return new Promise((resolve, reject) => {
      const cancel = machine.platform.setTimer(FIRST_REGISTRATION_TIMEOUT_MS, () => {
        const cause = this.connector?.client.lastFailure ?? "it did not answer";
        const fix = "Check its URL, and that it is running.";
        reject(
          new LockstrideError(
            "unreachable",
            `The coordinator at ${coordinator.origin} cannot be reached: ${cause}. ${fix}`,
          ),
        );
      });
      this.onRegistered = (refusal) => {
        cancel();
        if (machine.closedBy) reject(machine.closedBy);
        else if (refusal === undefined) resolve();
        else reject(new LockstrideError("not-allowed", `The coordinator refused this match: ${refusal}`));
      };
      this.publish();
    });
  }

  /** Only a seat that the coordinator knows of can inherit the code, so it must hear of each at once. */
  seatsChanged(): void {
    if (this.connector) this.alarm.ringIn(0);
  }

  /** Back to offline, after a failure to go online. */
  async withdraw(): Promise<void> {
    this.connector = undefined;
    this.publish();
    await Promise.all([this.switchboard.close(), this.closings]);
  }

  /** The connector goes later, with the switchboard, since the last goodbyes may need its relay. */
  stop(): Promise<unknown> {
    this.alarm.stop();
    this.register();
    this.onRegistered?.(undefined);
    return Promise.all([this.lan?.close(), this.closings]);
  }

  private publish(): void {
    const { machine } = this;
    const { charter, port } = machine;
    this.alarm.ringIn(PUBLISH_EVERY_MS);
    const listing = machine.role instanceof Master ? charter!.listing : undefined;
    const isOnLan = port !== null && (listing?.visibility === "lan" || listing?.visibility === "public");
    if (isOnLan) this.lan ??= new LanResponder(machine.platform, { port, bind: this.bind }, () => this.listing());
    else if (this.lan) {
      this.closings = Promise.all([this.closings, this.lan.close()]);
      this.lan = undefined;
    }

    this.register();
  }

  private register(): void {
    const { machine } = this;
    const { charter, port } = machine;
    const secret = machine.role instanceof Master ? charter!.listing.heirSecret : undefined;
    const isOwner = secret !== undefined && equalBytes(secret, this.heirSecret);
    this.connector?.client.register(
      secret && {
        secret: isOwner ? this.ownerSecret : secret,
        isOwner,
        matchId: charter!.matchId,
        seats: machine.world!.roster.humans.map(({ fingerprint }) => fingerprint),
        port,
        listing: this.listing(),
      },
    );
  }

  private listing(): Listing {
    const { charter, rules, scenario } = this.machine;
    const world = this.machine.world!;
    const { visibility, title, description, tags } = charter!.listing;
    return {
      game: rules.name,
      version: rules.version,
      scenario: scenario.rulesHash,
      isPublic: visibility === "public",
      title,
      description,
      tags,
      players: world.roster.held.map(({ name }) => name),
      maxPlayers: charter!.maxPlayers,
      elapsedMs: Math.round(((world.simulation?.tick ?? 0) * 1000) / rules.tickRate),
      isRunning: world.isStepping,
      hasPassword: charter!.passwordKey !== undefined,
    };
  }
}
