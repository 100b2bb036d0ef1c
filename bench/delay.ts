import { LATE_MS } from "./army/player.ts";
import { draw, print, type Target } from "./figures.ts";
import { programOf, SYSTEMS, type SystemName } from "./systems/programs.ts";
import { FULL_TICK_RATE, LINKS, type Outcome, PLAYERS, Session } from "./systems/session.ts";

type LinkName = keyof typeof LINKS;
type Measure = "medianMs" | "p99Ms" | "latePercent" | "tickRate";

const UNITS = 200;
/** The four systems on two links at a time. A p99 of 2,000 orders rests on the slowest 20. */
const ROUNDS: readonly [durationMs: number, ...LinkName[]][] = [
  [125_000, "5% loss, 10 ms jitter", "20% loss"],
  [65_000, "clean", "5% loss in bursts"],
];
const TARGETS: Record<LinkName, Partial<Record<Measure, Target>>> = {
  clean: { medianMs: 140, tickRate: { atLeast: FULL_TICK_RATE } },
  "5% loss, 10 ms jitter": { medianMs: 190, p99Ms: 260, latePercent: { under: 1 } },
  "20% loss": { p99Ms: 280 },
  "5% loss in bursts": {},
};
const TARGET_RELAY_RATIO = 4;
const TARGET_MEDIAN_RATIOS: readonly [LinkName, number][] = [
  ["clean", 1.02],
  ["5% loss, 10 ms jitter", 1.15],
  ["5% loss in bursts", 1.25],
];

export async function run(): Promise<void> {
  const names = Object.keys(SYSTEMS) as SystemName[];
  const links = Object.keys(LINKS) as LinkName[];
  const programs = await Promise.all(names.map(programOf));
  const outcomes = new Map<string, Outcome>();
  for (const [durationMs, ...round] of ROUNDS) {
    const matches = round.flatMap((link) => names.map((name, n) => ({ link, name, program: programs[n]! })));
    const sessions = await Promise.all(matches.map(({ program }) => Session.open(program, UNITS)));
    // A system at a time, so that no player joins while a dozen processes start.
    for (const name of names)
      await Promise.all(sessions.map((each, n) => matches[n]!.name === name && each.seat(PLAYERS)));
    const played = await Promise.all(matches.map(({ link }, n) => sessions[n]!.play(LINKS[link], durationMs)));
    for (const [n, { link, name }] of matches.entries()) outcomes.set(link + name, played[n]!);
    await Promise.all(sessions.map((session) => session.close()));
  }
  for (const program of programs) program.remove();

  const of = (link: LinkName, name: SystemName) => outcomes.get(link + name)!;
  for (const link of links) {
    console.log(`Command delay, ${link}, ${of(link, "Lockstride").orders} orders each`);
    for (const name of names) {
      const { medianMs, p99Ms, latePercent, tickRate, ordersLeft } = of(link, name);
      const targets = name === "Lockstride" ? TARGETS[link] : {};
      print(`${name}: median`, medianMs, "ms", targets.medianMs);
      print(`${name}: p99`, p99Ms, "ms", targets.p99Ms);
      print(`${name}: ticks over ${LATE_MS} ms late`, latePercent, "%", targets.latePercent);
      print(`${name}: ticks a second`, tickRate, "", targets.tickRate);
      if (ordersLeft > 0)
        print(`${name}: orders that never ran`, ordersLeft, "", name === "Lockstride" ? 0 : undefined);
    }
  }
  console.log("Lockstride against the WebSocket relay");
  const against = (link: LinkName, measure: Measure) =>
    of(link, "Lockstride")[measure] / of(link, "WebSocket relay")[measure];
  for (const [link, most] of TARGET_MEDIAN_RATIOS) print(`median, ${link}`, against(link, "medianMs"), "times", most);
  print("p99, 5% loss in bursts", against("5% loss in bursts", "p99Ms"), "times", { under: 1 });
  const ratio = of("20% loss", "WebSocket relay").p99Ms / of("20% loss", "Lockstride").p99Ms;
  print("p99 at 20% loss", ratio, "times lower", { atLeast: TARGET_RELAY_RATIO });

  const groups = links.map((link) => ({
    label: link,
    bars: names.map((name) => ({ label: name, value: of(link, name).medianMs, upTo: of(link, name).p99Ms })),
  }));
  draw({ kind: "bars", file: "delay", title: "Command delay in ms, median and p99 (logarithmic)", groups });
}
