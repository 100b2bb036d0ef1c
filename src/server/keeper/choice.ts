// Decides which world a start plays: the folder's, one that was set aside, or a new one. Nothing here writes.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { savedGameOf } from "../../lockstep/world/loading.ts";
import { encodeSave } from "../../match/files/save-file.ts";
import { findAside, type Replaced } from "./aside.ts";
import { misfitOf } from "./fit.ts";
import { JOURNAL_FILE } from "./format.ts";
import { newWorld, type Plan, planStart, type Request } from "./recovery.ts";
import { listSaves } from "./saves.ts";
import { readWorldNote } from "./world-note.ts";

export interface Choice extends Plan {
  /** The number under which this world had been set aside, and whether it comes back with this start. */
  readonly restored?: number | undefined;
  readonly isReturning?: boolean;
}

export async function chooseWorld(request: Request, restore: number | undefined): Promise<Choice> {
  const { folder, rules, saves } = request;
  const { restored, setupFields } = readWorldNote(folder);
  const hasJournal = existsSync(join(folder, JOURNAL_FILE));
  if (restore !== undefined && (restore !== restored || request.fresh || !hasJournal)) {
    const plan = await planReturn(request, restore);
    const replaced: Replaced = { why: `replaced by world ${restore}`, journal: hasJournal ? "file" : undefined };
    return {
      ...plan,
      replaced: hasJournal || saves.length > 0 ? replaced : undefined,
      restored: restore,
      isReturning: true,
      notes: [{ level: "info", message: `Restoring world ${restore}.` }, ...plan.notes],
    };
  }
  const plan = await planStart(request);
  if (plan.isNew) return plan;
  const save = request.mayStartOver && !plan.former?.failure ? saveOf(request, plan) : undefined;
  const misfit = save && misfitOf(rules, save, plan.isMigrated ? undefined : setupFields);
  if (misfit) return newWorld({ ...request, source: plan.source, hasJournal }, "a new world", misfit);
  const message = `World ${restore} has been restored already, and goes on. To go back to it again, add --fresh.`;
  return { ...plan, restored, notes: restore === undefined ? plan.notes : [{ level: "info", message }, ...plan.notes] };
}

/** How a world that was set aside would go on. Throws if this game cannot play it. */
export function planReturn({ rules, folder }: Pick<Request, "rules" | "folder">, number: number): Promise<Plan> {
  const aside = findAside(folder, number);
  return planStart({ rules, folder: aside, saves: listSaves(aside), save: undefined, fresh: false, isAside: true });
}

/** The game that a plan goes on with. */
export function saveOf({ rules }: Pick<Request, "rules">, { former, save }: Plan): Uint8Array | undefined {
  const world = former?.rerun.world;
  const game = world && savedGameOf(world);
  return game ? encodeSave(rules, game, world.context.content) : save;
}
