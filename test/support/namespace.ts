// WebRTC announces itself by mDNS on every network that it finds, and some runtimes look for their makers.
import { type ChildProcess, type SpawnOptions, spawn, spawnSync } from "node:child_process";

const OWN_ADDRESS = "192.0.2.2";
// Chromium offers WebRTC only the interface of the default route, so there is one: a cable with both ends in here.
const NETWORK_SETUP = [
  "ip link set lo up",
  "ip link add near type veth peer name far",
  // An IPv6 address that arrived later would make Chromium drop its requests.
  ...["near", "far"].flatMap((end) => [`ip link set ${end} addrgenmode none`, `ip link set ${end} up`]),
  `ip address add ${OWN_ADDRESS}/24 dev near`,
  "ip route add default via 192.0.2.1",
];

/** Runs Vitest in a network namespace with no way out. The kernel ends all that is in there with the run. */
export function vitestInNamespace(args: string[], { env, stdio }: Pick<SpawnOptions, "env" | "stdio">): ChildProcess {
  if (process.platform !== "linux" || spawnSync("sh", ["-c", "command -v ip && command -v unshare"]).status !== 0) {
    throw new Error("Tests with browsers need Linux, with Debian's iproute2 and util-linux.");
  }
  // The shell stays as the first process, which has to collect orphans.
  const script = [...NETWORK_SETUP, 'node node_modules/vitest/vitest.mjs run "$@"', "exit"].join(" && ");
  const asRoot = process.getuid?.() === 0 ? [] : ["--map-root-user"];
  const namespaces = ["--net", "--pid", "--mount-proc", "--kill-child", ...asRoot];
  return spawn("unshare", [...namespaces, "sh", "-c", script, "sh", ...args], {
    stdio,
    env: { ...process.env, ...env, NAMESPACE_ADDRESS: OWN_ADDRESS },
  });
}
