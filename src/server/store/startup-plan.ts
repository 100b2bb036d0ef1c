// Decides which world a start plays: the folder's, one that was set aside, or a new one. Nothing here writes.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { encodeSave } from "../../files/save-format.ts";
import { findArchived, type ReplacedWorld } from "./archive.ts";
import { incompatibilityOf } from "./compatibility.ts";
import { JOURNAL_FILE } from "./journal-format.ts";
import { newWorld, planRecovery, type RecoveryPlan, type RecoveryRequest } from "./recovery.ts";
import { listSaves } from "./saves.ts";
import { readWorldMetadata } from "./world-metadata.ts";

export interface StartupPlan extends RecoveryPlan {
  /** The number under which this world had been set aside, and whether it comes back with this start. */
  readonly restored?: number | undefined;
  readonly isRestoring?: boolean;
}

export async function planStartup(request: RecoveryRequest, restore: number | undefined): Promise<StartupPlan> {
  const { folder, rules, saves } = request;
  const { restored, setupFields } = readWorldMetadata(folder);
  const hasJournal = existsSync(join(folder, JOURNAL_FILE));
  if (restore !== undefined && (restore !== restored || request.fresh || !hasJournal)) {
    const plan = await planRestore(request, restore);
    const replaced: ReplacedWorld = { why: `replaced by world ${restore}`, journal: hasJournal ? "file" : undefined };
    return {
      ...plan,
      replaced: hasJournal || saves.length > 0 ? replaced : undefined,
      restored: restore,
      isRestoring: true,
      notes: [{ level: "info", message: `Restoring world ${restore}.` }, ...plan.notes],
    };
  }
  const plan = await planRecovery(request);
  if (plan.isNew) return plan;
  const save = request.mayStartOver && !plan.recovered?.failure ? saveOf(request, plan) : undefined;
  const incompatibility = save && incompatibilityOf(rules, save, plan.isMigrated ? undefined : setupFields);
  if (incompatibility) return newWorld({ ...request, source: plan.source, hasJournal }, "a new world", incompatibility);
  const message = `World ${restore} has been restored already, and goes on. To go back to it again, add --fresh.`;
  return { ...plan, restored, notes: restore === undefined ? plan.notes : [{ level: "info", message }, ...plan.notes] };
}

/** How a world that was set aside would go on. Throws if this game cannot play it. */
export function planRestore(
  { rules, folder }: Pick<RecoveryRequest, "rules" | "folder">,
  number: number,
): Promise<RecoveryPlan> {
  const archive = findArchived(folder, number);
  return planRecovery({
    rules,
    folder: archive,
    saves: listSaves(archive),
    save: undefined,
    fresh: false,
    isArchived: true,
  });
}

/** The game that a plan goes on with. */
export function saveOf(
  { rules }: Pick<RecoveryRequest, "rules">,
  { recovered, save }: RecoveryPlan,
): Uint8Array | undefined {
  const world = recovered?.rerun.world;
  const game = world?.savedGame;
  return world && game ? encodeSave(rules, game, world.context.content) : save;
}
