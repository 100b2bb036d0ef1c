// Three computers and two subnets, with no default route:
//
//   left 10.61.0.2 --- 10.61.0.1 middle 10.62.4.1 --- 10.62.7.2 right

import { execFileSync } from "node:child_process";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { start } from "../cli/processes.ts";
import { type Bundle, bundle } from "../processes/bundle.ts";

let machine: Bundle;
beforeAll(async () => {
  machine = await bundle({ entryPoints: ["test/nat/lan-machine.ts"] });
});
afterAll(() => machine.remove());

const [left, middle, right] = ["left", "middle", "right"].map((name) => `lockstride-lan-${process.pid}-${name}`) as [
  string,
  string,
  string,
];

function ip(line: string): string {
  return execFileSync("ip", line.split(" "), { encoding: "utf8" });
}

async function buildNetwork(): Promise<void> {
  for (const namespace of [left, middle, right]) {
    ip(`netns add ${namespace}`);
    onTestFinished(() => void ip(`netns delete ${namespace}`));
    ip(`-n ${namespace} link set lo up`);
  }
  ip(`-n ${middle} link add west type veth peer name lan netns ${left}`);
  ip(`-n ${middle} link add east type veth peer name lan netns ${right}`);
  for (const [namespace, device, address] of [
    [left, "lan", "10.61.0.2/24"],
    [middle, "west", "10.61.0.1/24"],
    [middle, "east", "10.62.4.1/22"],
    [right, "lan", "10.62.7.2/22"],
  ]) {
    ip(`-n ${namespace} address add ${address} dev ${device}`);
    ip(`-n ${namespace} link set ${device} up`);
  }
  // The kernel takes up to a second to mark a link as running, and Node lists no interface before that.
  const states = () => [left, middle, right].flatMap((it) => JSON.parse(ip(`-n ${it} -json link show type veth`)));
  await vi.waitUntil(() => states().every(({ operstate }) => operstate === "UP"), { timeout: 10_000 });
}

function run(namespace: string, ...args: string[]) {
  return start("ip", ["netns", "exec", namespace, process.execPath, machine.path, ...args]);
}

async function hostIn(namespace: string, ...args: string[]): Promise<string> {
  return (await run(namespace, "host", ...args).printed(/listening on port (\d+)/))[1]!;
}

/** What it found, having joined each. */
async function searchFrom(namespace: string, ...args: string[]): Promise<string[]> {
  const { code, stdout, stderr } = await run(namespace, "search", ...args).ended;
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return JSON.parse(stdout);
}

test("a search finds every host on each of its subnets, once, and respects bind at both ends", async () => {
  await buildNetwork();
  expect(ip(`-n ${middle} route show default`)).toBe("");
  const [a, b, c, d, e, f] = await Promise.all([
    hostIn(left, "a"),
    hostIn(left, "b", "10.61.0.2"),
    hostIn(right, "c"),
    hostIn(middle, "d"),
    hostIn(middle, "e", "10.62.4.1"),
    hostIn(middle, "f", "127.0.0.1"),
  ]);
  const onLeft = [`a 10.61.0.2:${a}`, `b 10.61.0.2:${b}`, `d 10.61.0.1:${d}`];
  expect(await searchFrom(left)).toEqual(onLeft);
  expect(await searchFrom(middle, "10.61.0.1")).toEqual(onLeft);
  expect(await searchFrom(right)).toEqual([`c 10.62.7.2:${c}`, `d 10.62.4.1:${d}`, `e 10.62.4.1:${e}`]);
  expect(await searchFrom(middle)).toEqual([
    `a 10.61.0.2:${a}`,
    `b 10.61.0.2:${b}`,
    `c 10.62.7.2:${c}`,
    expect.stringMatching(`^d 10\\.(61\\.0|62\\.4)\\.1:${d}$`),
    `e 10.62.4.1:${e}`,
    `f 127.0.0.1:${f}`,
  ]);
});
