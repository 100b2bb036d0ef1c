import type { Command } from "commander";
import { claimDefaultFolder, DEFAULT_ROOT, type DefaultFolder, type FolderOwner } from "../server/data-folder.ts";

export interface DataFlags {
  dataDir?: string | undefined;
  ephemeral?: boolean | undefined;
}

export function addDataFlags(command: Command, what: string): Command {
  return command
    .option("--data-dir <folder>", `where ${what} are kept (default: a folder under ${DEFAULT_ROOT})`)
    .option("--ephemeral", "keep nothing");
}

/** Leaves at most one of the two flags. The command line wins over the environment. */
export function dataFlagsOf(command: Command): DataFlags {
  const { dataDir, ephemeral } = command.opts<DataFlags>();
  if (dataDir === undefined || !ephemeral) return { dataDir, ephemeral };
  const source = command.getOptionValueSource("dataDir");
  if (source === command.getOptionValueSource("ephemeral")) {
    command.error("error: give either --data-dir or --ephemeral, not both.");
  }
  return source === "cli" ? { dataDir, ephemeral: false } : { dataDir: undefined, ephemeral };
}

/** Starts something in the folder that the flags stand for. A default one is locked until the process ends. */
export async function startIn<Running>(
  { dataDir, ephemeral }: DataFlags,
  claimant: FolderOwner,
  start: (dataDir: string | undefined, claimed: DefaultFolder | undefined) => Promise<Running>,
): Promise<Running> {
  if (dataDir !== undefined || ephemeral) return start(dataDir, undefined);
  const claimed = await claimDefaultFolder(claimant);
  try {
    const running = await start(claimed.path, claimed);
    process.once("exit", claimed.release);
    return running;
  } catch (error) {
    claimed.abandon();
    throw error;
  }
}
