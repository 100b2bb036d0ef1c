import { statSync } from "node:fs";
import { stripComments } from "jsonc-parser";
import { messageOf } from "../../base/errors.ts";
import type { List, ListName } from "../../lockstep/shared/access-lists.ts";
import { JsonFile, readBytes } from "./json-file.ts";
import { type Entry, formatEntry, formatList, parseList } from "./list-format.ts";
import { replaceFile } from "./replace-file.ts";

/** An edit that lands during a write is merged, and the write begun again, this often in a row. */
const MAX_WRITES = 3;

export interface Edit {
  readonly added: number;
  readonly removed: number;
}

/**
 * A list's file, which the operator and other tools may edit while the server runs. Their edits and the console's are
 * both differences from what the file last held, so neither undoes the other. Call `keep` and `poll` one at a time.
 */
export class ListFile {
  /** What the file held when it was last read or written. */
  entries: readonly Entry[] = [];
  /** Why the file and the list differ. */
  fault: string | undefined;
  /** When what it held was written, by the file's date. */
  writtenAt = 0;
  private bytes: Buffer | undefined;
  private hasComments = false;
  private isBehind = false;
  private stamp: string;

  constructor(
    readonly path: string,
    private readonly name: ListName,
    private readonly onEdit: (edit: Edit) => void,
  ) {
    this.stamp = stampOf(path);
    const bytes = readBytes(path);
    if (bytes) this.accept(bytes, new JsonFile(path, bytes));
  }

  get exists(): boolean {
    return this.bytes !== undefined;
  }

  /** As a failed copy leaves a file. An empty list is `[]`. */
  get isBlank(): boolean {
    return this.bytes?.length === 0;
  }

  /** Writes a change of the list. If that fails, `poll` tries again. */
  keep(list: List<Entry>): Promise<void> {
    this.isBehind = true;
    return this.reconcile(list);
  }

  /** Takes in an edit of the file. Rejects if the file cannot be read, or is behind and cannot be written. */
  async poll(list: List<Entry>): Promise<void> {
    if (this.isBehind || stampOf(this.path) !== this.stamp) await this.reconcile(list);
  }

  private async reconcile(list: List<Entry>): Promise<void> {
    try {
      let writes = 0;
      do {
        if (writes++ === MAX_WRITES) throw new Error(`Another program keeps changing ${this.path}.`);
        this.stamp = stampOf(this.path);
        this.takeEdit(list);
        if (this.isBehind) await this.write(list.entries);
      } while (this.isBehind);
      this.fault = undefined;
    } catch (error) {
      this.fault = messageOf(error);
      throw error;
    }
  }

  private takeEdit(list: List<Entry>): void {
    const bytes = readBytes(this.path);
    // An editor leaves the file missing or blank for a moment as it saves. That must not lift every ban.
    if (!bytes || this.bytes?.equals(bytes)) return;
    const file = new JsonFile(this.path, bytes);
    if (!file.root) return;
    const before = new Set(this.entries.map(formatEntry));
    this.accept(bytes, file);
    const after = new Map(this.entries.map((entry) => [formatEntry(entry), entry]));
    const held = new Set<string>();
    const edit = { added: 0, removed: 0 };
    for (const entry of list.entries) {
      const line = formatEntry(entry);
      held.add(line);
      if (!before.has(line) || after.has(line)) continue;
      list.remove(entry);
      edit.removed++;
    }
    for (const [line, entry] of after) {
      if (before.has(line) || held.has(line)) continue;
      list.add(entry);
      edit.added++;
    }
    if (edit.added + edit.removed > 0) this.onEdit(edit);
  }

  private accept(bytes: Buffer, file: JsonFile): void {
    this.entries = parseList(file, this.name);
    this.bytes = bytes;
    this.writtenAt = statSync(this.path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    this.hasComments = /\/[/*]/.test(file.text) && stripComments(file.text) !== file.text;
  }

  private async write(entries: readonly Entry[]): Promise<void> {
    // Other tools read strict JSON only, so comments are set aside.
    if (this.hasComments) await replaceFile(`${this.path}.bak`, this.bytes!);
    const bytes = await formatList(entries);
    if (!(await replaceFile(this.path, bytes, () => stampOf(this.path) === this.stamp))) return;
    this.entries = entries;
    this.bytes = bytes;
    this.hasComments = false;
    this.isBehind = false;
  }
}

function stampOf(path: string): string {
  try {
    const { ino, size, ctimeMs } = statSync(path);
    return `${ino} ${size} ${ctimeMs}`;
  } catch {
    return "";
  }
}
