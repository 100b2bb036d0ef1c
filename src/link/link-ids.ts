import { ByteReader } from "../base/bytes.ts";
import { extrasOf, type Platform } from "../base/platform.ts";

/** Links in any state and half-open handshakes, above which an endpoint accepts no more. */
export const MAX_LINKS = 4096;
const MAX_RETIRED = 1024;
const ID_COUNT = 0x10000;

/** Of endpoints that share a port, where a link's id is all that says whose a datagram is. */
export interface SharedIds {
  isFull(): boolean;
  /** False if another endpoint has it. */
  claim(id: number): boolean;
  free(id: number): void;
}

/** The 16-bit ids by which peers name this endpoint's links. */
export class LinkIds {
  private readonly taken = new Set<number>();
  private readonly retired = new Set<number>();

  private readonly shared: SharedIds | undefined;

  constructor(private readonly platform: Platform) {
    this.shared = extrasOf<{ linkIds: SharedIds }>(platform).linkIds;
  }

  get isFull(): boolean {
    return this.shared?.isFull() || this.taken.size >= MAX_LINKS;
  }

  take(): number {
    if (this.taken.size + MAX_RETIRED >= ID_COUNT) throw new RangeError("too many links: abort those no longer needed");
    let id = new ByteReader(this.platform.randomBytes(2)).u16();
    while (this.isKnown(id) || this.shared?.claim(id) === false) id = (id + 1) % ID_COUNT;
    this.taken.add(id);
    return id;
  }

  retire(id: number): void {
    this.taken.delete(id);
    this.shared?.free(id);
    this.retired.add(id);
    if (this.retired.size > MAX_RETIRED) this.retired.delete(this.retired.values().next().value!);
  }

  /** In use now or lately: datagrams still under way to a closed link are no fault of their sender. */
  isKnown(id: number): boolean {
    return this.taken.has(id) || this.retired.has(id);
  }
}
