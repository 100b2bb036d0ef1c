// Vitest's global set-up for the suites that run what is in dist/.
import { execFileSync } from "node:child_process";

export default function setUp(): void {
  execFileSync(process.execPath, ["--import", "tsx", "scripts/build.ts", "--if-stale"], { stdio: "inherit" });
}
