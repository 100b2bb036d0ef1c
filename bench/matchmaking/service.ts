import { type CoordinatorOptions, startCoordinator } from "lockstride/server";
import { usage } from "../systems/system.ts";

/** The process of a coordinator. */
export class Service {
  readonly usage = usage;

  /** Returns the port. */
  async serve(options: CoordinatorOptions): Promise<number> {
    return Number(new URL((await startCoordinator(options)).url).port);
  }
}
