import { ListingIndex } from "../listing-index.ts";
import type { Membership } from "./membership.ts";
import { BATCH } from "./scripts.ts";

type Changes = [revision: string, purged: string, [code: string, order: string | null, tenure: string | null][]];

/** This process's copy of the cluster's list, so that a search costs Redis one question: what has changed? */
export class ListCache {
  private copy = emptyCopy();
  private running: Promise<unknown> = Promise.resolve();
  private next: Promise<ListingIndex> | undefined;

  constructor(private readonly membership: Membership) {}

  forget(): void {
    this.copy = emptyCopy();
  }

  /** With every write that was made before the call. Callers that wait together share one question. */
  current(): Promise<ListingIndex> {
    if (this.next) return this.next;
    this.next = this.running.then(() => {
      this.next = undefined;
      return this.catchUp();
    });
    this.running = this.next.catch(() => {});
    return this.next;
  }

  private async catchUp(): Promise<ListingIndex> {
    for (;;) {
      const { copy } = this;
      const [revision, purged, changes] = await this.membership.run<Changes>("changes", copy.revision);
      // A change that was purged before it was seen may have been a game's end.
      if (copy.revision > 0 && purged !== copy.purged && Number(purged) > copy.revision) this.forget();
      if (copy !== this.copy) continue;
      for (const [code, order, tenure] of changes) {
        if (tenure) copy.index.show(code, JSON.parse(tenure), Number(order));
        else copy.index.hide(code);
      }
      copy.revision = Number(revision);
      copy.purged = purged;
      if (changes.length < BATCH) return copy.index;
    }
  }
}

function emptyCopy() {
  return { index: new ListingIndex(), revision: 0, purged: "0" };
}
