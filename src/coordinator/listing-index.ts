import { matcherFor, type SearchText, searchTextOf } from "../wire/search.ts";
import { bloomFilterOf, covers, FILTER_WORDS } from "./bloom-filter.ts";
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
  private readonly byGame = new Map<string, GameListings>();

  /** `order` is above 0 and below 2^48. */
  show(code: string, tenure: Held, order: number): void {
    const { listing } = tenure;
    const before = this.byCode.get(code);
    const isInPlace = before?.order === order && before.tenure.listing.game === listing.game;
    if (!isInPlace) this.hide(code);
    const listings = this.byGame.get(listing.game) ?? new GameListings();
    const text = searchTextOf(listing);
    const shown = { code, order, tenure, text, row: isInPlace ? before.row : listings.addRow(order) };
    listings.put(shown, bloomFilterOf(text, traitsOf(listing)));
    this.byGame.set(listing.game, listings);
    this.byCode.set(code, shown);
  }

  hide(code: string): void {
    const shown = this.byCode.get(code);
    if (!shown) return;
    const { game } = shown.tenure.listing;
    const listings = this.byGame.get(game)!;
    this.byCode.delete(code);
    listings.remove(shown);
    if (listings.size === 0) this.byGame.delete(game);
  }

  orderOf(code: string): number | undefined {
    return this.byCode.get(code)?.order;
  }

  list(query: ListQuery): ListEntry[] {
    const { game, version, scenario, search, tags, limit, after } = query;
    const listings = this.byGame.get(game);
    const matches = matcherFor(search, tags);
    const wanted = searchTextOf({ title: search, description: "", tags: [...tags], players: [] });
    const found: ListEntry[] = [];

    function collect(compatible: boolean): void {
      const offset = compatible ? 0 : INCOMPATIBLE_OFFSET;
      listings?.scan(bloomFilterOf(wanted, compatible ? traitsOf(query) : []), ({ code, order, tenure, text }) => {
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

/** One game's matches, in rows of rising `order`, with their Bloom filters in a table of the same rows. */
class GameListings {
  size = 0;
  private rows: (Shown | undefined)[] = [];
  private filters = new Int32Array(FILTER_WORDS);
  private lastOrder = 0;
  private isSorted = true;

  addRow(order: number): number {
    if (this.rows.length * FILTER_WORDS === this.filters.length) this.rebuild();
    this.isSorted &&= order > this.lastOrder;
    this.lastOrder = Math.max(this.lastOrder, order);
    this.size++;
    return this.rows.push(undefined) - 1;
  }

  put(shown: Shown, filter: Int32Array): void {
    this.rows[shown.row] = shown;
    this.filters.set(filter, shown.row * FILTER_WORDS);
  }

  remove({ row }: Shown): void {
    this.rows[row] = undefined;
    if (--this.size < this.rows.length / 4) this.rebuild();
  }

  /** Visits the matches whose Bloom filters cover the wanted one, in order, for as long as `visit` returns true. */
  scan(wanted: Int32Array, visit: (shown: Shown) => boolean): void {
    if (!this.isSorted) this.rebuild();
    const { rows, filters } = this;
    for (let row = 0; row < rows.length; row++) {
      const shown = covers(filters, row, wanted) && rows[row];
      if (shown && !visit(shown)) return;
    }
  }

  /** Closes the gaps, sorts, and leaves room for as many again. */
  private rebuild(): void {
    const old = this.filters;
    const rows = this.rows.filter((shown) => shown !== undefined).sort((a, b) => a.order - b.order);
    this.filters = new Int32Array((2 * rows.length + 1) * FILTER_WORDS);
    for (const [row, shown] of rows.entries()) {
      const from = shown.row * FILTER_WORDS;
      this.filters.set(old.subarray(from, from + FILTER_WORDS), row * FILTER_WORDS);
      shown.row = row;
    }
    this.rows = rows;
    this.isSorted = true;
  }
}
