import { readFileSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "../files/replace-file.ts";

const FILE_NAME = "world.json";
const VERSION = 1;

/** What a start knows of the world besides its journal. The world needs none of it, so a damaged file counts as empty. */
export interface WorldMetadata {
  /** The number under which it had been set aside. */
  readonly restored?: number | undefined;
  /** What `setup` made at the last start. */
  readonly setupFields?: readonly string[] | undefined;
}

export function readWorldMetadata(folder: string): WorldMetadata {
  try {
    const { version, restored, setupFields } = JSON.parse(readFileSync(join(folder, FILE_NAME), "utf8"));
    if (version !== VERSION) return {};
    return {
      restored: Number.isInteger(restored) ? restored : undefined,
      setupFields: Array.isArray(setupFields) ? setupFields.map(String) : undefined,
    };
  } catch {
    return {};
  }
}

export async function writeWorldMetadata(folder: string, { restored, setupFields }: WorldMetadata): Promise<void> {
  const note = { restored, setupFields };
  if (JSON.stringify(note) === JSON.stringify(readWorldMetadata(folder))) return;
  await replaceFile(join(folder, FILE_NAME), Buffer.from(`${JSON.stringify({ version: VERSION, ...note })}\n`));
}
