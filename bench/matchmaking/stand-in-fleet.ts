import { randomBytes } from "node:crypto";
import { CoordinatorLink } from "../../src/fleet/coordinator-link.ts";
import { serverLog } from "../../src/server/logs.ts";
import { MAX_OFFERS, type ToFleet } from "../../src/wire/fleet-socket.ts";
import { LOOPBACK } from "../crowd/master.ts";
import { FLEET_SECRET } from "../fleet/server.ts";
import { GAME, QUEUE } from "./search.ts";

/** A fleet's real link to its coordinator, with nothing behind it: a match runs as soon as it is placed. */
export class StandInFleet {
  readonly placements: ToFleet<"place">[] = [];
  readonly link: CoordinatorLink;
  private readonly offers = new Set<string>();
  private room = 0;

  constructor(coordinator: string) {
    this.link = new CoordinatorLink({
      coordinator: new URL(coordinator),
      fleetSecret: FLEET_SECRET,
      log: serverLog(undefined),
      status: () => this.status(),
      place: async (placement) => {
        const isRunning = this.offers.delete(placement.holder);
        if (isRunning) this.placements.push(placement);
        return { isRunning };
      },
    });
  }

  open(room: number): void {
    this.room = room;
    this.link.announce();
  }

  private status() {
    const { offers } = this;
    const freeMatches = this.room - this.placements.length;
    while (offers.size < Math.min(MAX_OFFERS, freeMatches)) offers.add(randomBytes(16).toString("hex"));
    const address = { host: LOOPBACK, udpPort: 1, webPort: 1, secure: false };
    return {
      kind: "status" as const,
      ...GAME,
      address,
      queues: [QUEUE],
      offers: [...offers],
      freeMatches,
      isDraining: false,
    };
  }
}
