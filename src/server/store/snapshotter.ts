import { setImmediate as nextTask } from "node:timers/promises";
import { NO_BYTES } from "../../base/bytes.ts";
import { decodeWholeFile, encodeWholeFile } from "../../files/container.ts";
import { encodeOrigin } from "../../files/origin.ts";
import { encodeSave } from "../../files/save-file.ts";
import type { Machine } from "../../lockstep/machine.ts";
import { savedGameOf } from "../../lockstep/world/loading.ts";
import { encodeContent, encodeWorld } from "../../lockstep/world/snapshot.ts";
import type { World } from "../../lockstep/world/world.ts";
import { Compressor, compress } from "../../state/compress.ts";
import { encodeState } from "../../state/snapshot.ts";
import type { Head, Snapshot } from "./journal-format.ts";

const SAVE_RECORDS = 4;

/** A world at one turn. Its state is encoded once and at once; compressing it can be spread between ticks. */
export interface PendingSnapshot {
  /** Differs whenever a save would. Absent in a lobby. */
  readonly revision: string | undefined;
  finishNow(): Snapshot;
  finish(): Promise<Snapshot>;
}

export function revisionOf({ simulation, loadedTurn, checksum, roster }: World): string | undefined {
  return simulation && `${loadedTurn} ${simulation.tick} ${checksum} ${roster.held.map(({ seat }) => seat)}`;
}

/** Takes snapshots of one machine. */
export class Snapshotter {
  private readonly content: Uint8Array;

  /** `opening` is the save that a first lobby waits to play. */
  constructor(
    private readonly machine: Machine,
    private readonly source: Head["source"],
    private readonly opening: Uint8Array | undefined,
  ) {
    this.content = compress(encodeContent(machine.content.files));
  }

  /** Call between two turns. */
  capture(isLast: boolean): PendingSnapshot {
    const { machine, source, content } = this;
    const { rules, runner, scenario } = machine;
    const world = machine.world!;
    const { turn } = world;
    const game = savedGameOf(world);
    const origin = encodeOrigin(rules, scenario.parts);
    const head = {
      charter: machine.charter!,
      epoch: machine.epoch.number,
      turn,
      tick: game?.simulation.tick ?? 0,
      history: runner.log.historyAt(turn)!,
      refused: runner.refusals.all,
      takenAt: Date.now(),
      isLast,
      source,
    };
    if (!game) {
      const save = world.loadedTurn === 0 ? this.opening : undefined;
      const snapshot = {
        origin,
        head,
        frame: encodeWorld(world),
        save: save ?? NO_BYTES,
        content: save ? NO_BYTES : content,
      };
      return { revision: undefined, finishNow: () => snapshot, finish: async () => snapshot };
    }

    const stateless = { ...game.simulation, state: {} };
    const frame = encodeWorld({ ...world, simulation: { data: () => stateless } } as World);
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
