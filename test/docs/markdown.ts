// Reads the repository's Markdown files.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const FENCE = /^ *```(\w*) ?(.*)\n([\s\S]*?)^ *```$/gm;

export function pagesIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    if (/^(\.|node_modules$|dist$)/.test(entry.name)) return [];
    const path = join(folder, entry.name);
    return entry.isDirectory() ? pagesIn(path) : path.endsWith(".md") ? [path] : [];
  });
}

/** `name` is what follows the language on the opening line. */
export function codeBlocksOf(page: string) {
  return [...readFileSync(page, "utf8").matchAll(FENCE)].map(([, language, name, code]) => ({ language, name, code }));
}

export const proseOf = (page: string): string => readFileSync(page, "utf8").replace(FENCE, "");
