import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import type { RequestListener } from "node:http";
import { extname, join, sep } from "node:path";
import { LockstrideError } from "../base/errors.ts";

const MEDIA_TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
  ".png": "image/png",
};

/** Serves a built page. Its files are read once, so a request picks from a table and never names a path on disk. */
export function pageHandler(folder: string): RequestListener {
  if (!existsSync(join(folder, "index.html"))) {
    throw new LockstrideError("bad-file", `The page is missing from ${folder}. Build it with: npm run build`);
  }
  const files = new Map<string, { type: string; body: Buffer }>();
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    const path = join(folder, name);
    if (!statSync(path).isFile()) continue;
    const type = MEDIA_TYPES[extname(name)] ?? "application/octet-stream";
    files.set(encodeURI(`/${name.replaceAll(sep, "/")}`), { type, body: readFileSync(path) });
  }
  files.set("/", files.get("/index.html")!);

  return ({ method, url = "" }, response) => {
    const file = files.get(url.split("?")[0]!);
    if (method !== "GET" && method !== "HEAD") {
      response.writeHead(405, { allow: "GET, HEAD" }).end();
    } else if (!file) {
      response.writeHead(404, { "content-type": "text/plain" }).end("Not found. The game is at /\n");
    } else {
      response.writeHead(200, {
        "content-type": file.type,
        "content-length": file.body.length,
        "cache-control": "no-cache",
        "x-content-type-options": "nosniff",
      });
      response.end(file.body);
    }
  };
}
