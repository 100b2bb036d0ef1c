import { tmpdir } from "node:os";
import { join } from "node:path";

/** Projects that have the built library installed, with and without its optional dependency. */
export const FULL = join(tmpdir(), "full");
export const BARE = join(tmpdir(), "bare");
export const PAGE_SCRIPT = join(tmpdir(), "page.js");
