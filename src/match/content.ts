// A match's content: the host's own copy, and a joiner's download and cache.

import { extrasOf, type Platform } from "../base/platform.ts";
import type { AnyGame } from "../game/types.ts";
import type * as Caching from "../lockstep/follower/content-cache.ts";
import type { ContentSources } from "../lockstep/follower/content-fetch.ts";
import type { Content } from "../lockstep/replica/content.ts";
import type { PackedContent } from "../lockstep/shared/content.ts";
import { packContent } from "../lockstep/shared/content.ts";
import type { JoinOptions } from "../options/options.ts";

/** Copies, so that every machine's rules see plain arrays with buffers of their own, in one order. */
export function ownContent(files: Content): PackedContent {
  const names = Object.keys(files).sort();
  return packContent(Object.fromEntries(names.map((name) => [name, new Uint8Array(files[name]!)])));
}

/** Touches no storage until a host lists some content. */
export function contentSourcesOf(platform: Platform, options: JoinOptions<AnyGame>): ContentSources {
  // Apart from the match's own storage, whose saves would wait in line behind the cache's writes.
  const store = options.dataDir === undefined ? undefined : platform.openStorage(options.dataDir);
  return {
    local: options.content && ownContent(options.content),
    openCache: () => extrasOf<typeof Caching>(platform).openContentCache?.(platform, store),
    maxBytes: options.maxContentBytes,
  };
}
