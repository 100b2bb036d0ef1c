import { matcherFor, type SearchText, searchTextOf } from "../wire/search.ts";
import { covers, SIGNATURE_WORDS, signatureOf } from "./signature.ts";
import type { Held, ListEntry, ListQuery } from "./store.ts";

/** Added to the position of an incompatible game. */
const INCOMPATIBLE_OFFSET = 2 ** 48;

interface Shown {
  readonly code: string;
  readonly order: number;
  readonly tenure: Held;
  readonly text: SearchText;
  row: number;
}

/** Listings, ready to be searched and paged. */
export class ListingIndex {
  private readonly byCode = new Map<string, Shown>();
  private readonly byGame = new Map<string, Shelf>();

  /** `order` is above 0 and below 2^48. */
  show(code: string, tenure: Held, order: number): void {
    const { listing } = tenure;
    const before = this.byCode.get(code);
    const isInPlace = before?.order === order && before.tenure.listing.game === listing.game;
    if (!isInPlace) this.hide(code);
    const shelf = this.byGame.get(listing.game) ?? new Shelf();
    const text = searchTextOf(listing);
    const shown = { code, order, tenure, text, row: isInPlace ? before.row : shelf.addRow(order) };
    shelf.put(shown, signatureOf(text, traitsOf(listing)));
    this.byGame.set(listing.game, shelf);
    this.byCode.set(code, shown);
  }

  hide(code: string): void {
    const shown = this.byCode.get(code);
    if (!shown) return;
    const { game } = shown.tenure.listing;
    const shelf = this.byGame.get(game)!;
    this.byCode.delete(code);
    shelf.remove(shown);
    if (shelf.size === 0) this.byGame.delete(game);
  }

  orderOf(code: string): number | undefined {
    return this.byCode.get(code)?.order;
  }

  list(query: ListQuery): ListEntry[] {
    const { game, version, scenario, search, tags, limit, after } = query;
    const shelf = this.byGame.get(game);
    const matches = matcherFor(search, tags);
    const wanted = searchTextOf({ title: search, description: "", tags: [...tags], players: [] });
    const found: ListEntry[] = [];

    function collect(compatible: boolean): void {
      const offset = compatible ? 0 : INCOMPATIBLE_OFFSET;
      shelf?.scan(signatureOf(wanted, compatible ? traitsOf(query) : []), ({ code, order, tenure, text }) => {
        if (order + offset <= after) return true;
        const { listing } = tenure;
        const fits =
          (version ?? listing.version) === listing.version && (scenario ?? listing.scenario) === listing.scenario;
        if (fits === compatible && matches(text)) found.push({ code, tenure, compatible, position: order + offset });
        return found.length < limit;
      });
    }
    if (after < INCOMPATIBLE_OFFSET) collect(true);
    if (found.length < limit && (version !== undefined || scenario !== undefined)) collect(false);
    return found;
  }
}

function traitsOf({ version, scenario }: Pick<ListQuery, "version" | "scenario">): string[] {
  return [version, scenario].filter((trait) => trait !== undefined).map(String);
}

/** One game's matches, in rows of rising `order`, with their signatures in a table of the same rows. */
class Shelf {
  size = 0;
  private rows: (Shown | undefined)[] = [];
  private signatures = new Int32Array(SIGNATURE_WORDS);
  private lastOrder = 0;
  private isSorted = true;

  addRow(order: number): number {
    if (this.rows.length * SIGNATURE_WORDS === this.signatures.length) this.rebuild();
    this.isSorted &&= order > this.lastOrder;
    this.lastOrder = Math.max(this.lastOrder, order);
    this.size++;
    return this.rows.push(undefined) - 1;
  }

  put(shown: Shown, signature: Int32Array): void {
    this.rows[shown.row] = shown;
    this.signatures.set(signature, shown.row * SIGNATURE_WORDS);
  }

  remove({ row }: Shown): void {
    this.rows[row] = undefined;
    if (--this.size < this.rows.length / 4) this.rebuild();
  }

  /** Visits the matches whose signatures cover the wanted one, in order, for as long as `visit` returns true. */
  scan(wanted: Int32Array, visit: (shown: Shown) => boolean): void {
    if (!this.isSorted) this.rebuild();
    const { rows, signatures } = this;
    for (let row = 0; row < rows.length; row++) {
      const shown = covers(signatures, row, wanted) && rows[row];
      if (shown && !visit(shown)) return;
    }
  }

  /** Closes the gaps, sorts, and leaves room for as many again. */
  private rebuild(): void {
    const old = this.signatures;
    const rows = this.rows.filter((shown) => shown !== undefined).sort((a, b) => a.order - b.order);
    this.signatures = new Int32Array((2 * rows.length + 1) * SIGNATURE_WORDS);
    for (const [row, shown] of rows.entries()) {
      const from = shown.row * SIGNATURE_WORDS;
      this.signatures.set(old.subarray(from, from + SIGNATURE_WORDS), row * SIGNATURE_WORDS);
      shown.row = row;
    }
    this.rows = rows;
    this.isSorted = true;
  }
}
