import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import type { RequestListener } from "node:http";
import { extname, join, sep } from "node:path";
import { gzipSync } from "node:zlib";
import { LockstrideError } from "../base/errors.ts";

const MEDIA_TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".mjs": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".txt": "text/plain; charset=utf-8",
  ".md": "text/plain; charset=utf-8",
  ".json": "application/json",
  ".map": "application/json",
  ".webmanifest": "application/manifest+json",
  ".wasm": "application/wasm",
  ".svg": "image/svg+xml",
  ".png": "image/png",
  ".jpg": "image/jpeg",
  ".jpeg": "image/jpeg",
  ".webp": "image/webp",
  ".gif": "image/gif",
  ".avif": "image/avif",
  ".ico": "image/vnd.microsoft.icon",
  ".woff": "font/woff",
  ".woff2": "font/woff2",
  ".ttf": "font/ttf",
  ".mp3": "audio/mpeg",
  ".ogg": "audio/ogg",
  ".wav": "audio/wav",
  ".mp4": "video/mp4",
  ".webm": "video/webm",
};

/** Such as .env, .git and the default data folders. */
const HIDDEN = /(?:^|[\\/])\.(?!well-known(?:$|[\\/]))/;
const COMPRESSIBLE = /^text\/|json$|xml$|wasm$|ttf$/;
/** "gzip;q=0" refuses it. */
const ACCEPTS_GZIP = /(?:^|,)\s*gzip\s*(?:$|,|;\s*q=(?!0(?:\.0*)?\s*(?:$|,)))/i;

/** Serves a built page. Its files are read once, so a request picks from a table and never names a path on disk. */
export function pageHandler(folder: string): RequestListener {
  if (!existsSync(join(folder, "index.html"))) {
    throw new LockstrideError("bad-file", `The page is missing from ${folder}. Build it with: npm run build`);
  }
  const files = new Map<string, { type: string; body: Buffer; gzipped: Buffer | undefined }>();
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    const path = join(folder, name);
    if (HIDDEN.test(name) || !statSync(path).isFile()) continue;
    const type = MEDIA_TYPES[extname(name).toLowerCase()] ?? "application/octet-stream";
    const body = readFileSync(path);
    const gzipped = COMPRESSIBLE.test(type) ? gzipSync(body) : undefined;
    files.set(encodeURI(`/${name.replaceAll(sep, "/")}`), { type, body, gzipped });
  }
  files.set("/", files.get("/index.html")!);

  return ({ method, url = "", headers }, response) => {
    const file = files.get(url.split("?")[0]!);
    if (method !== "GET" && method !== "HEAD") {
      response.writeHead(405, { allow: "GET, HEAD" }).end();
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
