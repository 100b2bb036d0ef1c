// `sslmode` as psql reads it: https://www.postgresql.org/docs/current/libpq-ssl.html

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { invalidOption } from "../../base/errors.ts";

/** The driver's modes to try, in order. It never falls back by itself. */
const ATTEMPTS = new Map([
  ["disable", ["disable"]],
  ["allow", ["disable", "require"]],
  ["prefer", ["require", "disable"]],
  ["require", ["require"]],
  ["verify-ca", ["verify-ca"]],
  ["verify-full", ["verify-full"]],
]);

/** One URL for each way of connecting that this one allows, the preferred first. */
export function urlsByTlsMode(url: string): string[] {
  const query = new URLSearchParams(url.split("?")[1]);
  const { PGSSLMODE, PGSSLROOTCERT } = process.env;
  const given = query.get("sslmode") ?? PGSSLMODE;
  // These ask the driver for TLS in its own words.
  if (given === "no-verify" || (!query.has("sslmode") && [...query.keys()].some((key) => key.startsWith("ssl")))) {
    return [url];
  }
  const modes = ATTEMPTS.get(given || "prefer");
  if (!modes) throw invalidOption(`The database's sslmode must be one of ${[...ATTEMPTS.keys()].join(", ")}.`);
  const root = query.get("sslrootcert") ?? PGSSLROOTCERT ?? usersRootFile();
  const trustsSystem = root === "system" || (given === "verify-ca" && !root);
  // Anyone can get a certificate from a public authority, so one counts only with the server's name.
  if (trustsSystem) return [withQuery(url, "sslmode=verify-full&sslrootcert=")];
  const rootQuery = root && !query.has("sslrootcert") ? `&sslrootcert=${encodeURIComponent(root)}` : "";
  return modes.map((mode) => withQuery(url, `sslmode=${mode}${mode === "disable" ? "&sslrootcert=" : rootQuery}`));
}

/** The last of a name counts. The URL is not parsed, since one for a socket has no host. */
function withQuery(url: string, query: string): string {
  return `${url}${url.includes("?") ? "&" : "?"}uselibpqcompat=true&${query}`;
}

function usersRootFile(): string | undefined {
  const { APPDATA } = process.env;
  const path = join(APPDATA ? join(APPDATA, "postgresql") : join(homedir(), ".postgresql"), "root.crt");
  return existsSync(path) ? path : undefined;
}
