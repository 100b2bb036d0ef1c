import { setImmediate as nextTask } from "node:timers/promises";
import { NO_BYTES } from "../../base/bytes.ts";
import { decodeWholeFile } from "../../files/container.ts";
import { encodeWholeFile } from "../../files/container-format.ts";
import { encodeOrigin } from "../../files/origin.ts";
import { encodeSave } from "../../files/save-format.ts";
import { type Content, encodeContent } from "../../lockstep/replica/content.ts";
import type { World } from "../../lockstep/replica/world.ts";
import type { ServedMatch } from "../../match/server-hooks.ts";
import { Compressor, compress } from "../../state/compress.ts";
import { encodeState } from "../../state/snapshot.ts";
import type { Head, Snapshot } from "./journal-format.ts";

const SAVE_RECORDS = 4;
/** The matches of a fleet share their content. */
const compressed = new WeakMap<Content, Uint8Array>();

/** A world at one turn. Its state is encoded once and at once; compressing it can be spread between ticks. */
export interface PendingSnapshot {
  /** Differs whenever a save would. Absent in a lobby. */
  readonly revision: string | undefined;
  finishNow(): Snapshot;
  finish(): Promise<Snapshot>;
}

export function revisionOf({ simulation, checksum, session }: World): string | undefined {
  const { loadedTurn, roster } = session;
  return simulation && `${loadedTurn} ${simulation.tick} ${checksum} ${roster.held.map(({ seat }) => seat)}`;
}

/** Takes snapshots of one match. */
export class Snapshotter {
  /** `opening` is the save that a first lobby waits to play. */
  constructor(
    private readonly match: ServedMatch,
    private readonly source: Head["source"],
    private readonly opening: Uint8Array | undefined,
  ) {}

  private get content(): Uint8Array {
    const { files } = this.match.peer.context.content.packed;
    if (!compressed.has(files)) compressed.set(files, compress(encodeContent(files)));
    return compressed.get(files)!;
  }

  /** Call between two turns. */
  capture(isLast: boolean): PendingSnapshot {
    const { source, content } = this;
    const { peer, replica, settings, timeline } = this.match;
    const { epochs, rules, rulesFingerprint } = peer.context;
    const { world } = replica;
    const { turn, loadedTurn } = world.session;
    const game = world.savedGame;
    const origin = encodeOrigin(rules, rulesFingerprint.parts);
    const head = {
      config: settings.config,
      epoch: epochs.current.number,
      turn,
      tick: game?.simulation.tick ?? 0,
      history: timeline.log.historyAt(turn)!,
      refused: timeline.refusals.all,
      takenAt: Date.now(),
      isLast,
      source,
    };
    if (!game) {
      const save = loadedTurn === 0 ? this.opening : undefined;
      const snapshot = {
        origin,
        head,
        frame: world.encode(),
        save: save ?? NO_BYTES,
        content: save ? NO_BYTES : content,
      };
      return { revision: undefined, finishNow: () => snapshot, finish: async () => snapshot };
    }

    const stateless = { ...game.simulation, state: {} };
    const frame = world.encode(stateless);
    const statelessSave = encodeSave(rules, { ...game, simulation: stateless }, {});
    const [saveOrigin, seats] = decodeWholeFile("save", statelessSave, SAVE_RECORDS);
    const plain = encodeState(game.simulation, rules.classes, { name: "" });
    const around = (state: Uint8Array): Snapshot => {
      const save = encodeWholeFile("save", [saveOrigin!, seats!, state, content]);
      return { origin, head, frame, save, content: NO_BYTES };
    };
    return {
      revision: revisionOf(world),
      finishNow: () => around(compress(plain)),
      finish: async () => around(await compressBetweenTasks(plain)),
    };
  }
}

async function compressBetweenTasks(plain: Uint8Array): Promise<Uint8Array> {
  for (const compressor = new Compressor(plain); ; ) {
    await nextTask();
    const packed = compressor.step();
    if (packed) return packed;
  }
}
