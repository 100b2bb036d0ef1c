// What a player who sends nothing but a throwing command costs a machine, in real time.
import { setTimeout as sleep } from "node:timers/promises";
import { defineGame, host } from "lockstride";
import { makeUnits } from "../test/support/units.ts";
import { print } from "./figures.ts";

const UNITS = 10_000;
const WARM_UP_MS = 3000;
const PLAY_MS = 20_000;
/** All that a seat may have in one turn. */
const COMMANDS_PER_TICK = 32;

const game = defineGame({
  name: "throws",
  version: "1",
  setup: ({ random }) => ({ units: makeUnits(UNITS, random) }),
  step({ units }) {
    for (const unit of units) unit.x += unit.dx;
  },
  commands: (command) => ({
    works: command({ run() {} }),
    throws: command({ run: () => JSON.parse("{") }),
  }),
});

async function measure(command: "works" | "throws"): Promise<void> {
  let undos = 0;
  console.warn = () => undos++;
  const match = await host(game, { visibility: "offline" });
  await sleep(WARM_UP_MS);
  const from = { tick: match.tick, cpu: process.cpuUsage() };
  let lastAt = performance.now();
  let longestGapMs = 0;
  match.on("tick", () => {
    longestGapMs = Math.max(longestGapMs, performance.now() - lastAt);
    lastAt = performance.now();
    for (let count = 0; count < COMMANDS_PER_TICK; count++) match.send(command);
  });
  await sleep(PLAY_MS);
  const { user, system } = process.cpuUsage(from.cpu);
  console.log(`${COMMANDS_PER_TICK} commands a tick that ${command === "works" ? "work" : "throw"}, with 10,000 units`);
  print("CPU time of a tick", (user + system) / 1000 / (match.tick - from.tick), "ms");
  print("longest time between two ticks", longestGapMs, "ms");
  print(`undos in ${PLAY_MS / 1000} s`, undos, "");
  await match.leave();
}

export async function run(): Promise<void> {
  await measure("works");
  await measure("throws");
}
