// A match's content: the host's own copy, and a joiner's download and cache.

import type { AnyGame } from "../game/types.ts";
import { ContentCache } from "../lockstep/content/cache.ts";
import { ContentFetch } from "../lockstep/content/fetch.ts";
import { type PackedContent, packContent } from "../lockstep/content/list.ts";
import type { Machine } from "../lockstep/machine.ts";
import type { Content } from "../lockstep/world/world.ts";
import type { JoinOptions } from "../options/options.ts";

/** Copies, so that every machine's rules see plain arrays with buffers of their own, in one order. */
export function ownContent(files: Content): PackedContent {
  const names = Object.keys(files).sort();
  return packContent(Object.fromEntries(names.map((name) => [name, new Uint8Array(files[name]!)])));
}

/** Touches no storage until a host lists some content. */
export function contentFetchOf(machine: Machine, options: JoinOptions<AnyGame>): ContentFetch {
  const { platform } = machine;
  // Apart from the match's own storage, whose saves would wait in line behind the cache's writes.
  const store = (options.dataDir === undefined ? undefined : platform.openStorage(options.dataDir)) ?? platform.cache;
  return new ContentFetch(machine, {
    local: options.content && ownContent(options.content),
    cache: store && new ContentCache(platform, store),
    maxBytes: options.maxContentBytes,
  });
}
