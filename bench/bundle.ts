import { execSync } from "node:child_process";
import { print } from "./figures.ts";

const TARGETS_KB = { first: 35, joiner: 120 };

export async function run(): Promise<void> {
  console.log("What a page downloads (Vite's default build, gzipped)");
  execSync("npx tsx scripts/build.ts --if-stale");
  const { core, withScreens } = JSON.parse(execSync("npx tsx scripts/bundle-size.ts", { encoding: "utf8" }));
  print("the core: at first load", core.first / 1000, "kB", TARGETS_KB.first);
  print("the core: until a joiner plays", core.joiner / 1000, "kB", TARGETS_KB.joiner);
  print("the core: in all", core.whole / 1000, "kB");
  print("more for held input or prediction", core.prediction / 1000, "kB");
  print("more for deterministicGlobals", core.globals / 1000, "kB");
  print("more for a match with content", core.content / 1000, "kB");
  print("more for a worker, beside its own script", core.worker / 1000, "kB");
  print("with the screens: at first load", withScreens.first / 1000, "kB");
  print("with the screens: until a joiner plays", withScreens.joiner / 1000, "kB");
  print("with the screens: in all", withScreens.whole / 1000, "kB");
  print("more for matchmaking", withScreens.matchmaking / 1000, "kB");
  print("more for signing in with Discord", withScreens.discord / 1000, "kB");
}
