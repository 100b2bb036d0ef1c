// Bundles a benchmark's page from the source, and serves it.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

/** By path. */
export type Files = Record<string, [type: string, body: string]>;

const at = (path: string) => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** `entry` is a path in bench/. */
export async function scriptOf(entry: string): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [at(entry)],
    alias: {
      "lockstride/ui": at("../src/ui.ts"),
      "lockstride/worker": at("../src/worker.ts"),
      lockstride: at("../src/browser.ts"),
    },
    define: { COORDINATOR: '"./"' },
    ...{ bundle: true, format: "esm", minify: true, write: false },
  });
  return outputFiles[0]!.text;
}

export async function blankPageWith(entry: string): Promise<Files> {
  return {
    "/": ["text/html", '<!doctype html><title>Benchmark</title><script type="module" src="page.js"></script>'],
    "/page.js": ["text/javascript", await scriptOf(entry)],
  };
}

export async function serveFiles(files: Files, host: string): Promise<{ url: string; close(): void }> {
  const server = createServer(({ url = "" }, response) => {
    const [type, body] = files[url.split("?")[0]!] ?? ["text/plain", ""];
    response.writeHead(body ? 200 : 404, { "content-type": type }).end(body);
  });
  await once(server.listen(0, host), "listening");
  return { url: `http://${host}:${(server.address() as AddressInfo).port}/`, close: () => server.close() };
}
