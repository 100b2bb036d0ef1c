import type { Game } from "../session/engine.ts";
import { loadCommand } from "../session/load-seats.ts";
import type { PackedContent } from "../shared/content.ts";
import type { Needs } from "../shared/context.ts";
import type { DesyncDetector } from "./desync/detector.ts";
import type { Members } from "./members.ts";
import type { Moderation } from "./moderation.ts";
import type { Sequencer } from "./sequencer.ts";
import type { SplitBrainDetector } from "./split-brain.ts";
import type { Transfers } from "./transfers.ts";
import type { TurnLoop } from "./turn-loop.ts";

export interface LoadOptions {
  /** The number of the save that it is. */
  readonly save?: number | undefined;
  /** Play does not begin without the players of the save. */
  readonly waits?: boolean | undefined;
  readonly isPaused?: boolean | undefined;
  /** With nobody to wait for, play is on without waiting for the clock. */
  readonly startsAtOnce?: boolean;
}

interface Deps extends Needs<"commands" | "content" | "settings" | "timeline"> {
  readonly desync: DesyncDetector;
  readonly members: Members;
  readonly moderation: Moderation;
  readonly sequencer: Readonly<Sequencer>;
  readonly splitBrain: Readonly<SplitBrainDetector>;
  readonly transfers: Transfers;
  readonly turnLoop: TurnLoop;
}

/** Starts play, or replaces the game in play or the lobby's content, for everyone. */
export class Loader {
  waiting: { readonly game: Game; readonly options: LoadOptions } | undefined;
  private settle: ((wasLoaded: boolean) => void) | undefined;

  constructor(private readonly deps: Deps) {}

  /**
   * Seals the load at once, or when a doubt has ended. Resolves when it has run; to false if this peer has ceased to
   * lead by then, or another load has come.
   */
  load(game: Game, options: LoadOptions = {}): Promise<boolean> {
    this.stop();
    const loaded = new Promise<boolean>((settle) => {
      this.settle = settle;
    });
    this.waiting = { game, options };
    this.review();
    return loaded;
  }

  /** In the lobby, with no load `waiting` and no doubt. No member gets another turn before it has the content, so none can start without it. */
  changeContent(packed: PackedContent): void {
    const { commands, content, desync, moderation, sequencer, timeline, transfers, turnLoop } = this.deps;
    desync.abandon();
    content.install(packed);
    moderation.amend({ contentHash: packed.hash });
    transfers.changeContent();
    // The same options again clear everyone's readiness.
    sequencer.order({ kind: "options", options: timeline.session.controls.options });
    turnLoop.sealNow();
    timeline.changeContent(packed.files);
    commands.reconcile(this.deps);
  }

  review(): void {
    const { settle, waiting } = this;
    const { desync, members, sequencer, splitBrain, timeline, turnLoop } = this.deps;
    if (!waiting || splitBrain.isInDoubt) return;
    if (sequencer.hasOrders) {
      turnLoop.sealNow();
      timeline.afterRun(() => this.review());
      return;
    }
    this.waiting = undefined;
    const { save, waits, isPaused, startsAtOnce } = waiting.options;
    const command = loadCommand(timeline.session, waiting.game, save, waits);
    desync.abandon();
    turnLoop.sealLoad(command);
    if (isPaused) sequencer.order({ kind: "pause" });
    timeline.afterRun(() => {
      if (startsAtOnce && this.settle === settle && members.size === 0) turnLoop.sealNow();
      timeline.afterRun(() => settle?.(true));
    });
  }

  stop(): void {
    this.settle?.(false);
    this.waiting = this.settle = undefined;
  }
}
