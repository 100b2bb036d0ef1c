// Records the journal of a crashed server into a folder: npx tsx test/server/store/record.ts FOLDER
// Run it for a new format version. The folders of released versions never change.

import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join as joinPath } from "node:path";
import { join } from "lockstride";
import { createNetwork } from "lockstride/testing";
import { hostMatch } from "../../../src/match/host.ts";
import { openWorldStore } from "../../../src/server/store/open.ts";
import game from "./game.ts";

const folder = process.argv[2];
if (!folder) throw new Error("Give the folder to write to.");
const dataDir = mkdtempSync(joinPath(tmpdir(), "lockstride-"));
const network = createNetwork({ seed: 1, latency: 20 });
const store = await openWorldStore({ game, dataDir, log: console, autosaveMs: 0, autosaveSlots: 1 });
const options = { dedicated: true, seed: 1, options: { ground: 100 }, content: { map: Uint8Array.of(7) } };
const server = await network.run(hostMatch(game, options, network.machine("server"), store.hooks));
await store.started();
const ada = await network.run(join(game, `server:${server.port}`, { name: "Ada", platform: network.machine("Ada") }));
ada.send("note", { n: 7 });
while (server.tick < 40) await network.advance(10);
copyFileSync(joinPath(dataDir, "world.journal"), joinPath(folder, "world.journal"));
await store.close();
rmSync(dataDir, { recursive: true });
