// Once for the whole suite: a repository of the files as they are now, committed or not, installed and packed.
import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { install, run } from "./commands.ts";

export default async function setUp({ provide }) {
  const scratch = mkdtempSync(join(tmpdir(), "lockstride-"));
  const checkout = join(scratch, "checkout");
  const listing = await run(".", "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const path of listing.split("\0").filter(existsSync)) cpSync(path, join(checkout, path));
  const settings = ["user.name=test", "user.email=test@example.invalid", "commit.gpgsign=false"];
  await run(checkout, "git", "init");
  await run(checkout, "git", "add", ".");
  await run(checkout, "git", ...settings.flatMap((setting) => ["-c", setting]), "commit", "-m", "Snapshot");
  // Git ignores these, so they spare the checkout a build, while the install from its URL still builds from nothing.
  for (const path of ["dist", ".dist-hash"]) cpSync(path, join(checkout, path), { recursive: true });
  await install(checkout);
  await run(checkout, "npm", "pack", "--pack-destination", scratch);
  const tarball = join(scratch, readdirSync(scratch).find((name) => name.endsWith(".tgz"))!);
  provide("package", { scratch, checkout, tarball });
  return () => rmSync(scratch, { recursive: true });
}
