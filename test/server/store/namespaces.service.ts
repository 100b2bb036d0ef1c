// These need unshare, from util-linux, and a kernel that allows user namespaces.

import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { decodeJournal } from "../../../src/server/store/journal-format.ts";
import { emptyFolder, start } from "../../cli/processes.ts";
import { notesOf, range } from "../../match/harness.ts";
import { serverProgram } from "./processes.ts";
import { Site } from "./rig.ts";

const launch = serverProgram();

/** A disk of 1 MiB, in a mount namespace that ends with the test. */
async function smallDisk() {
  const point = emptyFolder();
  const script = 'mount -t tmpfs -o size=1m tmpfs "$0" && echo "mounted $$" && exec sleep 600';
  const [, pid] = await start("unshare", ["-Urm", "sh", "-c", script, point]).printed(/mounted (\d+)\n/);
  const root = `/proc/${pid}/root${point}`;
  mkdirSync(`${root}/data`);
  return {
    folder: `${root}/data`,
    fill: () => expect(() => writeFileSync(`${root}/filler`, Buffer.alloc(2 ** 21))).toThrow(/ENOSPC/),
    free: () => rmSync(`${root}/filler`),
  };
}

describe("a full disk", () => {
  async function filled() {
    const disk = await smallDisk();
    const site = Object.assign(new Site(), { folder: disk.folder });
    await site.start({ autosaveMs: 2000, autosaveSlots: 1 });
    const a = await site.enter("a");
    await site.play(3000);
    const save = readFileSync(`${site.folder}/saves/901.save`);
    disk.fill();
    for (const n of range(30)) {
      a.send("note", { n, padding: new Uint8Array(500) });
      await site.play(1000);
    }
    expect(notesOf(a, 0)).toEqual(range(30));
    expect(site.store.fault).toMatch(/journal cannot be written.*ENOSPC/);
    expect(site.said.match(/^error/gm)).toHaveLength(1);
    expect(readFileSync(`${site.folder}/saves/901.save`)).toEqual(save);
    expect(decodeJournal(readFileSync(site.journal)).damage).toBeUndefined();
    expect(Object.keys(site.files())).toEqual(["saves/901.save", "world.journal"]);
    return { disk, site, a };
  }

  test("stops no play, and once there is room nothing is lost", async () => {
    const { disk, site } = await filled();
    disk.free();
    await site.play(3000);
    expect(site.store.fault).toBeUndefined();
    expect(site.said.match(/being written again/g)).toHaveLength(1);
    const { tick, checksum } = site.server;
    await site.kill();
    expect(await site.start()).toMatchObject({ tick, checksum });
  });

  test("and a crash undo what could not be written, and the players give it again", async () => {
    const { site, a } = await filled();
    await site.kill();
    const kept = notesOf(await site.start(), 0);
    await site.until(() => a.heard.reset.length > 0 && a.status === "running");
    expect(kept.length).toBeLessThan(30);
    await site.advance(3000);
    expect([notesOf(site.server, 0), a.heard.rejected]).toEqual([range(30), []]);
  });

  test("fails a stop, which saves elsewhere, and stops a start", async () => {
    const { disk, site } = await filled();
    const { message } = await site.store.close().catch((error) => error);
    const rescued = /could not save.*ENOSPC.*--start-server (\S+)$/.exec(message)[1];
    const save = readFileSync(rescued);
    rmSync(rescued);
    await site.network.run(site.server.leave());
    const before = site.files();
    await expect(site.start()).rejects.toThrow(/ENOSPC/);
    expect(site.files()).toEqual(before);
    disk.free();
    expect(notesOf(await site.start({ save }), 0)).toEqual(range(30));
  });
});

test("a server in another container is refused, and after kill -9 is not", async () => {
  const container = ["unshare", "-Urpn", "--kill-child", "sh", "-c", 'ip link set lo up && exec "$0" "$@"'];
  const options = { dataDir: emptyFolder(), port: 0 };
  const first = launch(options, container);
  await first.ready();
  for (const wrapper of [container, []]) {
    const refused = { code: 1, stderr: expect.stringContaining("Another server (process 1)") };
    expect(await launch(options, wrapper).ended).toMatchObject(refused);
  }
  await first.stop("SIGKILL");
  await launch(options, container).ready();
  expect(readdirSync(options.dataDir).filter((name) => name.endsWith(".lock"))).toHaveLength(1);
});
