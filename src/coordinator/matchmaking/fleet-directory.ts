import { listOf, suggest } from "../../game/wording.ts";
import type { FleetAddress } from "../../wire/coordinator.ts";
import type { FromFleet, ToFleet } from "../../wire/fleet-socket.ts";
import { MAX_REASON_LENGTH } from "../../wire/limits.ts";
import type { QueueRules, SearchNews } from "../../wire/search-socket.ts";
import type { Client, Search } from "./contract.ts";

export const MAX_FLEETS = 1000;
const PLACE_TIMEOUT_MS = 5000;
/** How long a search may find no fleet for it. After a restart, fleets take a moment to come back. */
const PATIENCE_MS = { withOthers: 3000, withNone: 15_000 };

type Placed = Pick<FromFleet<"placed">, "failure" | "isRunning">;
const NOT_PLACED: Placed = { isRunning: false };

/** Room for one match on a fleet. */
export interface Offer {
  /** The fingerprint that the match will have. */
  readonly holder: string;
  readonly address: FleetAddress;
  place(match: Omit<ToFleet<"place">, "holder" | "kind">): Promise<Placed>;
  /** Must follow, whether it was used or not. */
  settle(): void;
}

interface Fleet {
  client: Client;
  status: FromFleet<"status">;
  /** The offers that are taken, which a status that was on its way still lists. Each has what waits for its answer. */
  readonly taken: Map<string, (placed: Placed) => void>;
}

/** The fleets that the matchmaker knows, and their room. */
export class FleetDirectory {
  private readonly fleets = new Map<string, Fleet>();

  get size(): number {
    return this.fleets.size;
  }

  note(client: Client, status: FromFleet<"status">): void {
    const fleet = this.fleets.get(client.id);
    // A coordinator that has lost Redis comes back as another origin.
    if (fleet) Object.assign(fleet, { client, status });
    else if (this.fleets.size < MAX_FLEETS) this.fleets.set(client.id, { client, status, taken: new Map() });
  }

  placed(id: string, placed: FromFleet<"placed">): void {
    this.fleets.get(id)?.taken.get(placed.holder)?.(placed);
  }

  remove(id: string): void {
    for (const answered of this.fleets.get(id)?.taken.values() ?? []) answered(NOT_PLACED);
    this.fleets.delete(id);
  }

  keepOnly(origins: ReadonlySet<string>): void {
    for (const [id, { client }] of this.fleets) if (!origins.has(client.origin)) this.remove(id);
  }

  serves(search: Search): boolean {
    return this.fleetsFor(search).length > 0;
  }

  /** Where fleets of one version disagree, the one that came last is right. */
  rulesFor(search: Search): QueueRules | undefined {
    return this.fleetsFor(search)
      .at(-1)
      ?.status.queues.find(({ name }) => name === search.queue)?.rules;
  }

  hasRoomFor(search: Search): boolean {
    return this.fleetsFor(search).some((fleet) => freeOfferOf(fleet) !== undefined);
  }

  /** From the fleet with the most room. */
  takeOffer(search: Search): Offer | undefined {
    const roomOf = ({ status, taken }: Fleet): number => status.freeMatches - taken.size;
    const [fleet] = this.fleetsFor(search)
      .filter((fleet) => freeOfferOf(fleet) !== undefined)
      .sort((a, b) => roomOf(b) - roomOf(a));
    return fleet && offerOf(fleet, freeOfferOf(fleet)!);
  }

  /** For a search that no fleet has served for this long. Nothing while one may yet come. */
  refusalOf(search: Search, unservedMs: number): SearchNews<"refused"> | undefined {
    const { game, version, scenario, queue } = search;
    const ofGame = [...this.fleets.values()]
      .map(({ status }) => status)
      .filter((it) => it.game === game && !it.isDraining);
    if (unservedMs < (ofGame.length > 0 ? PATIENCE_MS.withOthers : PATIENCE_MS.withNone)) return undefined;
    const refusal = (code: SearchNews<"refused">["code"], reason: string) =>
      ({ kind: "refused", code, reason: reason.slice(0, MAX_REASON_LENGTH) }) as const;
    if (ofGame.length === 0) {
      const why = "This coordinator has a fleet secret, so it puts every match on a fleet.";
      return refusal("unreachable", `No server runs ${game} just now. Try again later. ${why}`);
    }
    const ofVersion = ofGame.filter((it) => it.version === version && it.scenario === scenario);
    if (ofVersion.length === 0) {
      const versions = [...new Set(ofGame.map((it) => it.version))];
      const theirs = versions.includes(version) ? "another build of it" : listOf(versions);
      return refusal("incompatible", `This is ${game} ${version}, and the servers run ${theirs}. Update the game.`);
    }
    const names = [...new Set(ofVersion.flatMap(({ queues }) => queues.map(({ name }) => name)))];
    return refusal("invalid-option", `The servers have no queue ${listOf([queue])}. ${suggest(queue, names)}`);
  }

  private fleetsFor({ game, version, scenario, key, queue }: Search): Fleet[] {
    return [...this.fleets.values()].filter(({ status }) => {
      const isSameGame = status.game === game && status.version === version && status.scenario === scenario;
      return (
        isSameGame && !status.isDraining && (key !== undefined || status.queues.some(({ name }) => name === queue))
      );
    });
  }
}

function freeOfferOf({ status, taken }: Fleet): string | undefined {
  return status.offers.find((holder) => !taken.has(holder));
}

function offerOf(fleet: Fleet, holder: string): Offer {
  const { taken } = fleet;
  taken.set(holder, () => {});
  return {
    holder,
    address: fleet.status.address,
    place: (match) =>
      new Promise((resolve) => {
        const answered = (placed: Placed): void => {
          clearTimeout(deadline);
          // One that fails or stands still gets no more until it speaks again.
          const offers = placed.isRunning ? fleet.status.offers.filter((other) => other !== holder) : [];
          fleet.status = { ...fleet.status, offers };
          resolve(placed);
        };
        const deadline = setTimeout(answered, PLACE_TIMEOUT_MS, NOT_PLACED).unref();
        taken.set(holder, answered);
        fleet.client.send({ kind: "place", holder, ...match });
      }),
    settle: () => void taken.delete(holder),
  };
}
