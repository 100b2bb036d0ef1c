// `npm run test:browser [-- vitest arguments]`: runs the browser tests in a network namespace with no way out, because
// WebRTC announces itself by mDNS on every network it finds. The kernel ends all that is in there with the run.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";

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

if (process.platform !== "linux" || spawnSync("sh", ["-c", "command -v ip && command -v unshare"]).status !== 0) {
  console.error("The browser tests need Linux, with Debian's iproute2 and util-linux.");
  process.exit(1);
}

// The tests mostly wait for matches that run in real time, so their files overlap.
const VITEST = 'node node_modules/vitest/vitest.mjs run --mode browser --fileParallelism --maxWorkers 3 "$@"';
// The shell stays as the first process, which has to collect orphans.
const script = [...NETWORK_SETUP, VITEST, "exit"].join(" && ");
const asRoot = process.getuid?.() === 0 ? [] : ["--map-root-user"];
const namespaces = ["--net", "--pid", "--mount-proc", "--kill-child", ...asRoot];
const run = spawn("unshare", [...namespaces, "sh", "-c", script, "sh", ...process.argv.slice(2)], {
  stdio: ["ignore", "inherit", "inherit"],
  env: { ...process.env, NAMESPACE_ADDRESS: OWN_ADDRESS },
});
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => run.kill("SIGKILL"));
const [code] = await once(run, "exit");
process.exitCode = code ?? 1;
