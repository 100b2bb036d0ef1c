import fc from "fast-check";
import { expect, test } from "vitest";
import { ListingIndex } from "../../src/coordinator/listing-index.ts";
import type { Held } from "../../src/coordinator/store.ts";
import { matcherFor, searchTextOf } from "../../src/wire/search.ts";
import { LISTING } from "./rig.ts";

const text = (maxLength: number) =>
  fc.string({ unit: fc.constantFrom(..."aaaAÅbß語 \u0301😀"), maxLength, size: "max" });
const tags = fc.array(fc.constantFrom("Co-op", "co-op", "two words", "\u0301x", ""), { maxLength: 2 });
const [game, version] = [fc.constantFrom("farm", "war"), fc.constantFrom("1", "2")];
const listing = fc.record({ game, version, title: text(30), description: text(60), tags });
const change = fc.tuple(fc.nat(40), fc.nat(1), fc.option(listing, { freq: 3 }));
const query = fc.record({ game, version: fc.option(version, { nil: undefined }), search: text(5), tags });

test("the index finds what reading every listing finds, in whatever order they come and go", () => {
  const index = new ListingIndex();
  const model = new Map<string, { order: number; tenure: Held }>();
  let foundInAll = 0;
  for (const [changes, asked] of fc.sample(fc.tuple(fc.array(change), query), { seed: 1, numRuns: 300 })) {
    for (const [number, half, shown] of changes) {
      const [code, order] = [`${number}`, 1 + number + 100 * half];
      const tenure = { state: "held", sessionId: "", updatedAt: 0, listing: { ...LISTING, ...shown } } as const;
      if (shown) model.set(code, { order, tenure });
      else model.delete(code);
      if (shown) index.show(code, tenure, order);
      else index.hide(code);
    }
    const matches = matcherFor(asked.search, asked.tags);
    const isOther = ({ tenure }: { tenure: Held }) =>
      +(tenure.listing.version !== (asked.version ?? tenure.listing.version));
    const expected = [...model]
      .filter(([, { tenure }]) => tenure.listing.game === asked.game && matches(searchTextOf(tenure.listing)))
      .sort(([, a], [, b]) => isOther(a) - isOther(b) || a.order - b.order)
      .map(([code]) => code);
    const pageAfter = (after: number) => index.list({ ...asked, scenario: undefined, limit: 3, after });
    const found = [];
    for (let page = pageAfter(0); page.length > 0; page = pageAfter(page.at(-1)!.position)) found.push(...page);
    expect(found.map(({ code }) => code)).toEqual(expected);
    foundInAll += found.length;
  }
  expect(foundInAll).toBeGreaterThan(300);
});

test("a search finds a match by the name of its host or another player", () => {
  const index = new ListingIndex();
  const listing = { ...LISTING, title: "Island", players: ["Zoë", "Bodil"] };
  index.show("code", { state: "held", sessionId: "", updatedAt: 0, listing }, 1);
  const query = { game: listing.game, version: undefined, scenario: undefined, tags: [], limit: 9, after: 0 };
  expect(["zoe", "island bodil", "cyril"].map((search) => index.list({ ...query, search }).length)).toEqual([1, 1, 0]);
});
