import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { pagesIn, proseOf } from "./markdown.ts";

/** As GitHub makes them. */
function anchorsOf(page) {
  const prose = proseOf(page);
  const anchors = new Set([...prose.matchAll(/<a id="(.*?)"/g)].map(([, id]) => id));
  for (const [, heading] of prose.matchAll(/^#+ (.*)/gm)) {
    const slug = heading
      .toLowerCase()
      .replace(/\]\(.*?\)|[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-");
    let anchor = slug;
    for (let count = 1; anchors.has(anchor); count++) anchor = `${slug}-${count}`;
    anchors.add(anchor);
  }
  return anchors;
}

function linksOf(page) {
  const targets = [...proseOf(page).matchAll(/(`+).*?\1|\]\(([^)\s]+)\)/g)].map((found) => found[2]);
  return targets
    .filter((target) => target && !/^[a-z]+:/.test(target))
    .map((target) => {
      const [path, anchor] = target.split("#");
      return { page, target, path: path ? join(dirname(page), path) : page, anchor };
    });
}

const pages = pagesIn(".");
const links = pages.flatMap(linksOf);

test("every relative link and anchor in the Markdown files leads somewhere", () => {
  const anchors = new Map(pages.map((page) => [page, anchorsOf(page)]));
  const broken = links.filter(({ path, anchor }) => !existsSync(path) || (anchor && !anchors.get(path)?.has(anchor)));
  expect(links.length).toBeGreaterThan(100);
  expect(broken.map(({ page, target }) => `${page}: ${target}`)).toEqual([]);
});

test("another page links to every page of the manual", () => {
  const linked = new Set(links.filter(({ page, path }) => page !== path).map(({ path }) => path));
  expect(pagesIn("docs").filter((page) => !linked.has(page))).toEqual([]);
});
