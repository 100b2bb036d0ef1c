import { mkdtemp, readdir, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { nodePlatform } from "../../src/platform/node/platform.ts";
import { createNetwork } from "../../src/testing/network.ts";

async function emptyFolder(): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "lockstride-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  return folder;
}

describe.each([
  ["files", async () => nodePlatform.openStorage(join(await emptyFolder(), "data"))!],
  ["a simulated machine", async () => createNetwork().machine("a").openStorage("data")!],
])("storage on %s", (_, open) => {
  test("takes calls in order, without waiting between them", async () => {
    const storage = await open();
    const results = await Promise.all([
      storage.read("saves/b"),
      storage.list("saves"),
      storage.write("saves/b", new Uint8Array(100_000)),
      storage.write("saves/b", Uint8Array.of(1)),
      storage.append("saves/b", Uint8Array.of(2)),
      storage.append("saves/a/log", Uint8Array.of(3)),
      storage.read("saves/b"),
      storage.list("saves"),
      storage.remove("saves/a"),
      storage.remove("nothing"),
      storage.list("saves"),
      storage.list(""),
    ]);
    expect(results.filter(Boolean)).toStrictEqual([[], Uint8Array.of(1, 2), ["a", "b"], ["b"], ["saves"]]);
  });

  test.each(["../x", "a/../../x", "/x", "a\\..\\x", "C:x", "", ".", ".. ", "a\0"])("refuses %j", async (name) => {
    const storage = await open();
    await expect(storage.write(name, Uint8Array.of(1))).rejects.toMatchObject({ code: "storage" });
    await expect(storage.read(name)).rejects.toMatchObject({ code: "storage" });
    expect(await storage.list("")).toEqual([]);
  });
});

test("a secret is for its owner alone, and a failed write leaves nothing behind", async () => {
  const folder = await emptyFolder();
  const storage = nodePlatform.openStorage(folder)!;
  await writeFile(join(folder, "key"), "", { mode: 0o644 });
  await storage.write("key", Uint8Array.of(1), { secret: true });
  expect((await stat(join(folder, "key"))).mode & 0o777).toBe(0o600);
  await storage.write("saves/a", Uint8Array.of(1));
  await expect(storage.write("saves", Uint8Array.of(1))).rejects.toMatchObject({ code: "storage" });
  expect((await readdir(folder)).sort()).toEqual(["key", "saves"]);
});
