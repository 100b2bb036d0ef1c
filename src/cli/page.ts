import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import type { RequestListener } from "node:http";
import { extname, join, sep } from "node:path";
import { gzipSync } from "node:zlib";
import { lookup } from "mrmime";
import { LockstrideError } from "../base/errors.ts";

/** Where the library has none, or one that a browser would download. */
const OWN_TYPES: Readonly<Record<string, string>> = { ".ico": "image/vnd.microsoft.icon", ".md": "text/plain" };
/** Such as .env, .git and the default data folders. */
const HIDDEN = /(?:^|[\\/])\.(?!well-known(?:$|[\\/]))/;
const COMPRESSIBLE = /^text\/|json$|xml$|wasm$|ttf$/;
/** "gzip;q=0" refuses it. */
const ACCEPTS_GZIP = /(?:^|,)\s*gzip\s*(?:$|,|;\s*q=(?!0(?:\.0*)?\s*(?:$|,)))/i;

/**
 * Serves a built page. Its files are read and compressed once, so a request never names a path on disk, and building
 * the page again disturbs no running server.
 */
export function pageHandler(folder: string): RequestListener {
  if (!existsSync(join(folder, "index.html"))) {
    throw new LockstrideError("bad-file", `The page is missing from ${folder}. Build it with: npm run build`);
  }
  const files = new Map<string, { type: string; body: Buffer; gzipped: Buffer | undefined }>();
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    const path = join(folder, name);
    if (HIDDEN.test(name) || !statSync(path).isFile()) continue;
    const type = mediaTypeOf(name);
    const body = readFileSync(path);
    const gzipped = COMPRESSIBLE.test(type) ? gzipSync(body) : undefined;
    files.set(encodeURI(`/${name.replaceAll(sep, "/")}`), { type, body, gzipped });
  }
  for (const [path, file] of [...files]) {
    if (path.endsWith("/index.html")) files.set(path.slice(0, -"index.html".length), file);
  }

  return ({ method, url = "", headers }, response) => {
    const path = url.split("?")[0]!;
    const file = files.get(path);
    if (method !== "GET" && method !== "HEAD") {
      response.writeHead(405, { allow: "GET, HEAD" }).end();
    } else if (!file && files.has(`${path}/`)) {
      // A page's relative links need the slash. This one is relative too, for a proxy that adds a prefix.
      response.writeHead(302, { location: `./${path.split("/").at(-1)}/${url.slice(path.length)}` }).end();
    } else if (!file) {
      response.writeHead(404, { "content-type": "text/plain" }).end("Not found. The game is at /\n");
    } else {
      const gzipped = ACCEPTS_GZIP.test(headers["accept-encoding"] ?? "") ? file.gzipped : undefined;
      const body = gzipped ?? file.body;
      response.writeHead(200, {
        "content-type": file.type,
        "content-length": body.length,
        ...(gzipped && { "content-encoding": "gzip" }),
        vary: "accept-encoding",
        "cache-control": "no-cache",
        "x-content-type-options": "nosniff",
      });
      response.end(body);
    }
  };
}

function mediaTypeOf(name: string): string {
  const extension = extname(name).toLowerCase();
  const type = OWN_TYPES[extension] ?? lookup(extension) ?? "application/octet-stream";
  return type.startsWith("text/") ? `${type}; charset=utf-8` : type;
}
