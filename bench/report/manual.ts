// Rewrites what lies between `<!-- bench SECTION -->` and `<!-- end -->` in docs/performance.md and the README, and draws the charts.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { type Figure, show } from "../figures.ts";
import { toSvg } from "./chart.ts";
import { readResults, type SectionResult } from "./results.ts";

const MANUAL = new URL("../../docs/performance.md", import.meta.url);
const README = new URL("../../README.md", import.meta.url);
const CHARTS = new URL("charts/", MANUAL);
const HEADLINE_SYSTEMS = ["Lockstride", "WebSocket relay", "Colyseus"];
const BLOCK = /(<!-- bench (\w+) -->\n)[\s\S]*?(<!-- end -->)/g;

/** Returns the sections that it had results for. */
export function refreshManual(): string[] {
  const results = readResults();
  const refreshed: string[] = [];
  const manual = readFileSync(MANUAL, "utf8").replace(BLOCK, (block, opening, section, closing) => {
    const result = results[section];
    if (!result) return block;
    refreshed.push(section);
    mkdirSync(CHARTS, { recursive: true });
    for (const chart of result.charts) writeFileSync(new URL(`${chart.file}.svg`, CHARTS), toSvg(chart));
    return `${opening}\n${blockOf(section, result)}\n\n${closing}`;
  });
  writeFileSync(MANUAL, manual);
  if (results.delay && results.traffic) {
    const table = headline([results.delay, results.traffic]);
    writeFileSync(README, readFileSync(README, "utf8").replace(BLOCK, `$1\n${table}\n\n$3`));
  }
  return refreshed;
}

function headline(sections: readonly SectionResult[]): string {
  const groups = sections.flatMap(({ groups }) => groups);
  const cell = (heading: string, label: RegExp): string => {
    const figure = groups.find((it) => it.heading.includes(heading))!.figures.find((it) => label.test(it.label));
    return figure ? measured(figure) : "";
  };
  const row = (name: string, heading: string, label: string): string[] => [
    name,
    ...HEADLINE_SYSTEMS.map((system) => cell(heading, new RegExp(`^${system}${label}$`))),
  ];
  return markdown(
    ["", ...HEADLINE_SYSTEMS],
    [
      row("command delay on a clean link, median", "delay, clean", ": median"),
      row("at 5% loss, median", "delay, 5% loss,", ": median"),
      row("at 5% loss, p99", "delay, 5% loss,", ": p99"),
      row("at 20% loss, median", "delay, 20% loss", ": median"),
      row("bytes down with 10,000 units", "Bytes a second", ", 10,000 units.*: down"),
    ],
  );
}

function blockOf(section: string, { groups, charts, machine, load, takenAt }: SectionResult): string {
  return [
    ...charts.map(({ file, title }) => `![${title}](charts/${file}.svg)`),
    ...groups.filter(({ figures }) => figures.length > 0).map(({ heading, figures }) => tableOf(heading, figures)),
    `<sub>\`npm run bench -- ${section}\`, ${takenAt.slice(0, 10)}, ${machine}, load ${load.toFixed(1)}</sub>`,
  ].join("\n\n");
}

function measured({ value, unit }: Figure): string {
  return Number.isFinite(value) ? `${show(value)} ${unit}`.replace(" %", "%").trim() : "not measured";
}

function withMiss(figure: Figure): string {
  return measured(figure) + (figure.target?.isMet === false ? ` (**aim: ${figure.target.text}**)` : "");
}

function tableOf(heading: string, figures: readonly Figure[]): string {
  if (!figures.every(({ label }) => label.includes(": "))) {
    const rows = figures.map((figure) => [figure.label, withMiss(figure)]);
    return markdown([heading, "Measured"], rows);
  }
  const [rows, columns] = [0, 1].map((part) => [...new Set(figures.map(({ label }) => label.split(": ")[part]!))]);
  const cell = (row: string, column: string) => {
    const figure = figures.find(({ label }) => label === `${row}: ${column}`);
    return figure ? withMiss(figure) : "";
  };
  return markdown(
    [heading, ...columns!],
    rows!.map((row) => [row, ...columns!.map((column) => cell(row, column))]),
  );
}

function markdown(head: readonly string[], rows: readonly string[][]): string {
  return [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
