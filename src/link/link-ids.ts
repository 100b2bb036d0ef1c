import { ByteReader } from "../base/bytes.ts";
import type { Platform } from "../base/platform.ts";

/** Links in any state and half-open handshakes, above which an endpoint accepts no more. */
export const MAX_LINKS = 4096;
const MAX_RETIRED = 1024;
const ID_COUNT = 0x10000;

/** The 16-bit ids by which peers name this endpoint's links. */
export class LinkIds {
  private readonly taken = new Set<number>();
  private readonly retired = new Set<number>();

  constructor(private readonly platform: Platform) {}

  get count(): number {
    return this.taken.size;
  }

  take(): number {
    if (this.taken.size + MAX_RETIRED >= ID_COUNT) throw new RangeError("too many links: abort those no longer needed");
    let id = new ByteReader(this.platform.randomBytes(2)).u16();
    while (this.isKnown(id)) id = (id + 1) % ID_COUNT;
    this.taken.add(id);
    return id;
  }

  retire(id: number): void {
    this.taken.delete(id);
    this.retired.add(id);
    if (this.retired.size > MAX_RETIRED) this.retired.delete(this.retired.values().next().value!);
  }

  /** In use now or lately: datagrams still under way to a closed link are no fault of their sender. */
  isKnown(id: number): boolean {
    return this.taken.has(id) || this.retired.has(id);
  }
}
