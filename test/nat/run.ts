// `npm run test:nat [-- vitest arguments]`: runs this folder's tests in network, mount and process namespaces of their
// own. These have no way out, and the kernel removes them with every router, browser and file in them when the run ends,
// however it ends.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CHROMIUM, FIREFOX } from "../support/browsers.ts";
import { BACKBONE_SETUP } from "./rig/network.ts";

const TOOLS = {
  ip: "iproute2",
  nft: "nftables",
  pgrep: "procps",
  unshare: "util-linux",
  turnserver: "coturn",
  [CHROMIUM]: "chromium",
  [FIREFOX]: "firefox-esr",
};

const missing = Object.entries(TOOLS).filter(([tool]) => spawnSync("sh", ["-c", 'command -v "$0"', tool]).status !== 0);
if (process.platform !== "linux" || missing.length > 0) {
  console.error(`The NAT tests need Linux, with Debian's ${missing.map(([, name]) => name).join(", ")}.`);
  process.exit(1);
}

const scratch = mkdtempSync(join(tmpdir(), "lockstride-nat-"));
const script = [
  'mount -t tmpfs scratch "$TMPDIR"',
  "mkdir -p /run/netns",
  "mount -t tmpfs names /run/netns",
  ...BACKBONE_SETUP,
  "node --import tsx test/nat/rig/install.ts",
  // The shell stays as the first process, which has to collect orphans.
  'node node_modules/vitest/vitest.mjs run --mode nat "$@"',
  "exit",
].join(" && ");
const asRoot = process.getuid?.() === 0 ? [] : ["--map-root-user"];
const namespaces = ["--net", "--mount", "--pid", "--mount-proc", "--kill-child", ...asRoot];
const run = spawn("unshare", [...namespaces, "sh", "-c", script, "sh", ...process.argv.slice(2)], {
  stdio: ["ignore", "inherit", "inherit"],
  env: { ...process.env, TMPDIR: scratch },
});
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => run.kill("SIGKILL"));
const [code] = await once(run, "exit");
rmSync(scratch, { recursive: true, force: true });
process.exitCode = code ?? 1;
