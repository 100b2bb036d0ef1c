import type { Machine } from "../machine.ts";
import { loadCommand } from "../world/loading.ts";
import type { SavedGame } from "../world/snapshot.ts";
import type { Master } from "./master.ts";

/** Seals the loading of a game, which a master in doubt has to put off. */
export class Loader {
  private deferred: { run(): void; settle(wasLoaded: boolean): void } | undefined;

  constructor(
    private readonly machine: Machine,
    private readonly master: Master,
  ) {}

  /**
   * Starts play, or replaces the game in play, for everyone: at once, or when a doubt has ended. Resolves to false if
   * this machine has ceased to lead by then, or another load has come.
   */
  load(game: SavedGame, saveNumber: number | undefined, waits: boolean): Promise<boolean> {
    const { machine, master } = this;
    this.deferred?.settle(false);
    if (master.rivals.isInDoubt) {
      return new Promise((settle) => {
        const run = () => {
          this.deferred = undefined;
          try {
            settle(this.load(game, saveNumber, waits));
          } finally {
            settle(false);
          }
        };
        this.deferred = { run, settle };
      });
    }
    master.sealer.sealLoad(() => {
      const command = loadCommand(machine.world!, game, saveNumber, waits);
      master.inquiries.abandon();
      return command;
    });
    return Promise.resolve(true);
  }

  review(): void {
    if (!this.master.rivals.isInDoubt) this.deferred?.run();
  }

  stop(): void {
    this.deferred?.settle(false);
  }
}
