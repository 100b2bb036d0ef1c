// Damaged copies of what a server and a fleet keep in a data folder, and of what an operator writes.

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { LockstrideError, MalformedError, messageOf } from "../../../src/base/errors.ts";
import { checkedJson } from "../../../src/fleet/checked-json.ts";
import { MatchFolder } from "../../../src/fleet/match-folder.ts";
import { Outbox } from "../../../src/fleet/outbox.ts";
import { readQueuesFile } from "../../../src/fleet/queues-file.ts";
import { ReplayArchive } from "../../../src/fleet/replay-archive.ts";
import { rulebookOf } from "../../../src/game/rulebook.ts";
import type { Random } from "../../../src/game/types.ts";
import { AccessLists } from "../../../src/lockstep/shared/access-lists.ts";
import { fileStorage } from "../../../src/platform/node/storage.ts";
import { resolveConfig } from "../../../src/server/config.ts";
import { JsonFile } from "../../../src/server/files/json-file.ts";
import { parseList } from "../../../src/server/files/list-format.ts";
import { NameBindings } from "../../../src/server/files/name-bindings.ts";
import { RestrictionStore } from "../../../src/server/files/restriction-store.ts";
import { readSettingsFile } from "../../../src/server/files/settings-file.ts";
import { decodeJournal } from "../../../src/server/store/journal-format.ts";
import { rerunJournal } from "../../../src/server/store/rerun.ts";
import { readWorldMetadata } from "../../../src/server/store/world-metadata.ts";
import game from "../../fleet/game.ts";
import { mutate, mutateFile, mutateJson } from "../mutate.ts";
import { trial } from "../trial.ts";
import { type Scene, type Target, until } from "./scene.ts";

const sample = (name: string) =>
  JSON.parse(readFileSync(new URL(`../../server/samples/${name}`, import.meta.url), "utf8"));
const QUEUES = {
  duel: { players: 2, ratingWindow: 100, options: { map: "crater" } },
  big: { minPlayers: 2, maxPlayers: 8 },
};
const BINDINGS = { version: 1, names: [{ username: "Ada", listedAt: 1, account: null }] };
const RESTRICTIONS = {
  version: 1,
  password: { value: "a", over: "b" },
  "visibility-public": { value: "false", over: "b" },
};

export async function fileTargets(scene: Scene, random: Random): Promise<Target[]> {
  const rules = rulebookOf(game);
  const root = join(scene.folder, "damaged");
  const { id } = scene.fleet.matches.at(-1)!;
  const running = new MatchFolder(scene.dataDir, id);
  const read = (path: string) => new Uint8Array(readFileSync(path));
  await until(() => decodeJournal(read(running.journalPath)).turns.length > 1, "the journal has turns");
  const [journal, record] = [read(running.journalPath), read(join(running.path, "match.jsonl"))];
  const replays = join(scene.dataDir, "replays");
  const replay = read(join(replays, readdirSync(replays)[0]!));
  const result = new TextEncoder().encode(checkedJson({ data: { id, result: { winner: 1 } } }));
  const archive = new ReplayArchive(root, 1);
  await archive.open();
  const log = { info() {}, warn() {}, error() {} };

  /** `decode` gets the path at which the damaged file lies. It may refuse with a `LockstrideError` alone. */
  function target(
    name: string,
    share: number,
    file: string,
    damage: () => Uint8Array,
    decode: (path: string) => unknown,
  ) {
    const path = join(root, file);
    mkdirSync(dirname(path), { recursive: true });
    function next(): Promise<boolean> {
      const bytes = damage();
      writeFileSync(path, bytes);
      return trial({ name, decode: () => decode(path), mayThrow: (error) => error instanceof LockstrideError }, bytes);
    }
    return { name, share, next };
  }
  const json = (value: unknown) => () =>
    random.int(0, 7) ? mutateJson(random, value) : Buffer.from(JSON.stringify(value));
  const perhaps = (bytes: Uint8Array) => () => (random.int(0, 3) ? mutate(random, bytes) : bytes);
  const coordinator = scene.coordinator.url;

  function runJournal(path: string): boolean {
    const decoded = decodeJournal(read(path));
    try {
      return Boolean(rerunJournal(rules, decoded));
    } catch (error) {
      // A start reports these two as well.
      if (error instanceof MalformedError || messageOf(error).includes("comes out differently")) return false;
      throw error;
    }
  }

  async function loadResult(): Promise<boolean> {
    const outbox = new Outbox("program", async () => {}, fileStorage(root), log);
    await outbox.load();
    return outbox.has(id);
  }

  return [
    target("journals", 60, "world.journal", () => mutateFile(random, "journal", journal), runJournal),
    target("match records", 20, `matches/${id}/match.jsonl`, perhaps(record), () => new MatchFolder(root, id).read()),
    target("stored results", 20, `results/program/${id}.json`, perhaps(result), loadResult),
    target(
      "parts of a replay",
      25,
      "part.replay",
      () => mutateFile(random, "replay", replay),
      (path) => archive.add(`${id}-x.replay`, [path]),
    ),
    target("queues files", 40, "queues.json", json(QUEUES), (path) => readQueuesFile(path, rules)),
    target("settings files", 40, "settings.json", json(sample("server-settings.json")), (path) =>
      resolveConfig({ coordinator }, readSettingsFile(path)),
    ),
    target("list files", 40, "list.json", json(sample("server-banlist.json")), (path) =>
      parseList(new JsonFile(path, read(path)), random.int(0, 1) ? "bans" : "admins"),
    ),
    target(
      "names' accounts",
      20,
      "names.json",
      json(BINDINGS),
      (path) => new NameBindings(path, new AccessLists().admins),
    ),
    target(
      "stored restrictions",
      20,
      "server-restrictions.json",
      json(RESTRICTIONS),
      () => new RestrictionStore(root, {}).options,
    ),
    target(
      "world notes",
      10,
      "world.json",
      json({ version: 1, restored: 1, setupFields: ["a"] }),
      () => readWorldMetadata(root).restored,
    ),
  ];
}
