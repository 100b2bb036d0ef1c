import { randomBytes } from "node:crypto";
import { inviteCodeOf, SECRET_BYTES } from "../../connect/invite-code.ts";
import type { FleetAddress } from "../../wire/coordinator.ts";
import type { StartTerms } from "../../wire/search-socket.ts";
import type { SharedLimit } from "../accounts/contract.ts";
import type { InviteRegistry } from "../invite-registry.ts";
import { keyFor } from "../secret.ts";
import type { CodeRecord } from "../store.ts";
import type { Outcome } from "./contract.ts";
import type { FleetDirectory, Offer } from "./fleet-directory.ts";
import type { Searcher, Searchers } from "./searchers.ts";

export interface PlacerDeps {
  readonly registry: InviteRegistry;
  readonly secret: Uint8Array;
  /** By IP address: the matches that `joinOrHost` starts on fleets. */
  readonly keyedMatches: SharedLimit;
}

/** Sets matches up: reserves an invite code for a fleet or a player, and tells everyone where to go. */
export class Placer {
  constructor(
    private readonly deps: PlacerDeps,
    private readonly searchers: Searchers,
    private readonly fleets: FleetDirectory,
  ) {}

  /** Without an offer, the first of the players hosts. */
  async placeGroup(players: readonly Searcher[], terms: StartTerms, offer: Offer | undefined): Promise<void> {
    const first = players[0]!;
    const secret = randomBytes(SECRET_BYTES);
    const seats = players.map(({ search }) => ({ key: search.fingerprint, account: search.account?.id }));
    const holder = offer?.holder ?? first.search.fingerprint;
    const code = inviteCodeOf(secret);
    try {
      if (!(await this.deps.registry.reserve(undefined, code, holder, offer?.address))) return;
      const match = { secret: secret.toString("hex"), seats: { queue: first.search.queue, players: seats, terms } };
      if (offer && !(await this.start(offer, match, players))) return;
      // If one has gone meanwhile, the others would only wait for them in the lobby. An empty match calls itself off.
      if (!players.every(({ client }) => client)) return;
      if (!offer) {
        const keys = seats.map(({ key }) => key);
        this.searchers.finish(first, { kind: "host", secret: match.secret, seats: { keys, terms } });
      }
      this.send(players, code, holder, offer?.address);
    } finally {
      offer?.settle();
    }
  }

  /**
   * A key stands for an invite code, so its match is found for as long as that is: after a takeover, and after the store
   * has lost everything. Those who are not served now wait on.
   */
  async placeKeyed(players: readonly Searcher[]): Promise<void> {
    const { registry } = this.deps;
    const { game, key } = players[0]!.search;
    const secret = keyFor(this.deps.secret, "match key", game, key!);
    const code = inviteCodeOf(secret);
    const { state, record } = await registry.inspect(code);
    const host: Outcome = { kind: "host", secret: secret.toString("hex") };
    // Its own connection was all that it had, and a reloaded page need not wait for the page before.
    const lone = record?.tenure.state !== "held" && record?.seats.every((seat) => seat === record.holder);
    const former = lone ? players.find(({ search }) => search.fingerprint === record!.holder) : undefined;
    if (state === "open" && !former) {
      this.send(players, code, record!.holder, record!.address);
    } else if (state === "unknown" && players[0]!.search.needsFleet) {
      await this.placeKeyedOnFleet(players, code, secret, record);
    } else if (state === "unknown" || former) {
      const first = former ?? players.find(({ client }) => client);
      if (first && (await registry.reserve(record, code, first.search.fingerprint))) this.searchers.finish(first, host);
    }
  }

  private async placeKeyedOnFleet(
    players: readonly Searcher[],
    code: string,
    secret: Buffer,
    record: CodeRecord | undefined,
  ): Promise<void> {
    const { keyedMatches, registry } = this.deps;
    const first = players.find(({ search }) => this.fleets.hasRoomFor(search));
    const offer = first && this.fleets.takeOffer(first.search);
    if (!offer) return;
    try {
      if (!(await keyedMatches.take(first.search.host))) {
        const reason = "Too many matches were started from this address. Try again in a moment.";
        return this.searchers.refuse(first, "rate-limited", reason);
      }
      if (!(await registry.reserve(record, code, offer.holder, offer.address))) return;
      const isRunning = await this.start(offer, { secret: secret.toString("hex"), key: first.search.key }, [first]);
      if (isRunning) this.send(players, code, offer.holder, offer.address);
      else await registry.cancelReservation(code, offer.holder);
    } finally {
      offer.settle();
    }
  }

  /** Resolves to whether the match runs. Where the game itself cannot start, `players` are told why. */
  private async start(
    offer: Offer,
    match: Parameters<Offer["place"]>[0],
    players: readonly Searcher[],
  ): Promise<boolean> {
    const { isRunning, failure } = await offer.place(match);
    if (failure) for (const player of players) this.searchers.refuse(player, "not-allowed", failure);
    return isRunning;
  }

  private send(players: readonly Searcher[], code: string, holder: string, address: FleetAddress | undefined): void {
    for (const player of players) this.searchers.finish(player, { kind: "join", code, holder, address });
  }
}
