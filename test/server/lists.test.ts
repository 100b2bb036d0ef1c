import { chmodSync, lstatSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { JsonFile } from "../../src/server/files/json-file.ts";
import { formatList, parseList } from "../../src/server/files/list-format.ts";
import { ListStore } from "../../src/server/files/list-store.ts";
import { folderWith, recordingLog, sample } from "./rig.ts";

const BANS = "server-banlist.json";
const ADMINS = "server-adminlist.json";
const WHITELIST = "server-whitelist.json";
const KEY = "00112233445566778899aabbccddeeff";

function keptIn(dataDir: string | undefined, options = {}) {
  const log = recordingLog();
  const kept = new ListStore({ dataDir, ...options }, log);
  const { lists } = kept;
  function ban(name: string, reason = "") {
    lists.bans.add({ name, reason });
    return lists.keep!("bans");
  }
  return { kept, lists, log, ban, pass: () => kept.poll(), banned: () => lists.bans.entries.map(({ name }) => name) };
}

test("Factorio's lists load, and reading them writes nothing", () => {
  const { folder } = folderWith(Object.fromEntries([BANS, ADMINS, WHITELIST].map((name) => [name, sample(name)])));
  expect(keptIn(folder).lists.data).toEqual({
    bans: [
      { name: "Mallory", reason: "" },
      { name: "Jürgen", reason: "Drove through the base" },
      { name: "Eve", reason: "Spam", address: "192.0.2.7", key: KEY },
    ],
    admins: [{ name: "Ada" }, { name: "Zoë" }, { name: "Bo", key: "ffeeddccbbaa99887766554433221100" }],
    allowed: [{ name: "Ada" }, { name: "Bo Jr" }, { name: "Zoë" }, { name: "007" }],
    isAllowListOn: true,
    muted: [],
  });
  expect(readdirSync(folder)).toHaveLength(3);
});

test.each([
  ["", []],
  ['{ "bans": [{ "username": " Eve " }] }', [{ name: "Eve" }]],
  ['[1234, "", "Eve",]', [{ name: "1234" }, { name: "Eve" }]],
  ['[{ "address": "192.0.2.7:34197" }]', [{ address: "192.0.2.7" }]],
  ['[{ "address": "[2001:DB8:0:0::1]:1" }]', [{ address: "2001:db8::1" }]],
  ['[{ "address": "::ffff:192.0.2.7" }]', [{ address: "192.0.2.7" }]],
  [`[{ "key": "${KEY.toUpperCase()}", "address": null }]`, [{ key: KEY }]],
])("the ban list %s is understood", (text, bans) => {
  expect(keptIn(folderWith({ [BANS]: text }).folder).lists.bans.entries).toMatchObject(bans);
});

test.each([
  [BANS, '["a",\n{ "reason": "x" }]', /line 2: this entry names nobody/],
  [BANS, '[{ "usernme": "a" }]', /Did you mean "username"/],
  [BANS, '[{ "username": "a",\n"username": "b" }]', /line 2: "username" is also on line 1/],
  [BANS, '[{ "address": "192.0.2.0/24" }]', /one IP address/],
  [BANS, "Eve\nMallory", /line 1: this is not JSON/],
  [ADMINS, '[{ "username": "a", "key": "0011" }]', /32 hex digits/],
  [ADMINS, '[{ "username": "a", "key": "" }]', /32 hex digits/],
  [ADMINS, `[{ "username": "a", "Key": "${KEY}" }]`, /Did you mean "key"/],
  [ADMINS, '{ "bans": ["Eve"] }', /must be a list/],
  [WHITELIST, '[["a"]]', /a name must be text/],
  ["server-state.json", '{ "version": 2, "whitelist": true }', /newer Lockstride/],
])("%s with %j is refused and left as it is", (name, content, message) => {
  const { folder, text } = folderWith({ [name]: content });
  expect(() => keptIn(folder)).toThrow(message);
  expect(text(name)).toBe(content);
});

test("what is written is read back the same", async () => {
  const word = fc.stringMatching(/^[\w"\\/é{][\w "\\/*é]{0,8}\w$/);
  const some = <T>(value: fc.Arbitrary<T>) => fc.option(value, { nil: undefined });
  const ban = fc.record({
    name: word,
    key: some(fc.constant(KEY)),
    address: some(fc.ipV4()),
    reason: fc.oneof(word, fc.constant("")),
  });
  const property = fc.asyncProperty(fc.array(ban), async (bans) => {
    expect(parseList(new JsonFile(BANS, await formatList(bans)), "bans")).toEqual(bans);
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

test("a change is written as strict JSON, and keeps other tools' fields, the mode, a link and the comments", async () => {
  const before = '// Shared\n["Eve", { "username": "Mallory", "added": "2026-01-02" },]';
  const { folder, path, json, text } = folderWith({ "shared.json": before });
  chmodSync(path("shared.json"), 0o640);
  symlinkSync(path("shared.json"), path(BANS));
  await keptIn(folder).ban("Trudy", "Spam");
  expect(json("shared.json")).toEqual([
    "Eve",
    { username: "Mallory", added: "2026-01-02" },
    { username: "Trudy", reason: "Spam" },
  ]);
  expect([lstatSync(path(BANS)).isSymbolicLink(), statSync(path(BANS)).mode & 0o777]).toEqual([true, 0o640]);
  expect(text(`${BANS}.bak`)).toBe(before);
});

test("fields that mean nothing in their list are kept too", async () => {
  const before = [
    { username: "Ada", key: KEY, address: "192.0.2.7" },
    { username: "Bo", reason: "A friend" },
  ];
  const { folder, json } = folderWith({ [WHITELIST]: before });
  await keptIn(folder).lists.keep!("allowed");
  expect(json(WHITELIST)).toEqual(before);
});

test("the operator's edit and the console's change both hold", async () => {
  const { folder, write, json } = folderWith({ [BANS]: ["a", "b", "c"] });
  const { lists, banned } = keptIn(folder);
  write(BANS, ["b", "c", "d"]);
  lists.bans.remove(lists.bans.entries[1]!);
  lists.bans.add({ name: "e", reason: "" });
  await lists.keep!("bans");
  expect(json(BANS)).toEqual(["c", "e", "d"]);
  expect(banned()).toEqual(["c", "e", "d"]);
});

test("two servers can share a ban list", async () => {
  const serverBanlist = folderWith({ [BANS]: [] }).path(BANS);
  const [one, other] = [keptIn(undefined, { serverBanlist }), keptIn(undefined, { serverBanlist })];
  await Promise.all([one.ban("a"), other.ban("b")]);
  await Promise.all([one.pass(), other.pass()]);
  expect([one.banned().sort(), other.banned().sort()]).toEqual([
    ["a", "b"],
    ["a", "b"],
  ]);
});

test("a file that has become unreadable is not overwritten, and gets the ban once it is mended", async () => {
  const { folder, write, text, json } = folderWith({ [BANS]: ["a"] });
  const { kept, ban, banned, pass, log } = keptIn(folder);
  write(BANS, '["a", "b"');
  await pass();
  await expect(ban("c")).rejects.toThrow(/server-banlist.json, line 1/);
  await pass();
  expect([text(BANS), banned(), log.lines.length]).toEqual(['["a", "b"', ["a", "c"], 1]);
  expect(kept.fault).toMatch(/closing ]/);
  write(BANS, ["a", "b"]);
  await pass();
  expect([json(BANS), kept.fault]).toEqual([["a", "c", "b"], undefined]);
});

test("a file that is blank or missing for a moment lifts no ban", async () => {
  const { folder, write, path } = folderWith({ [BANS]: ["a"] });
  const { banned, pass } = keptIn(folder);
  write(BANS, "");
  await pass();
  rmSync(path(BANS));
  await pass();
  expect(banned()).toEqual(["a"]);
  write(BANS, []);
  await pass();
  expect(banned()).toEqual([]);
});

test("a write that fails says so, and is tried again", async () => {
  const { path, json } = folderWith();
  const { ban, pass } = keptIn(path("gone"));
  await expect(ban("a")).rejects.toThrow(/Cannot write .*server-banlist.json/);
  mkdirSync(path("gone"));
  await pass();
  expect(json(`gone/${BANS}`)).toEqual(["a"]);
});

test("lists are found beside the settings too, but two of a kind are refused", async () => {
  const [data, config] = [folderWith(), folderWith({ [BANS]: ["a"] })];
  const options = { serverSettings: config.path("server-settings.json") };
  await keptIn(data.folder, options).ban("b");
  expect(config.json(BANS)).toEqual(["a", "b"]);
  data.write(BANS, []);
  expect(() => keptIn(data.folder, options)).toThrow(/Both .* exist/);
  expect(keptIn(undefined, { serverBanlist: data.path("bans.json") }).log.lines).toEqual([
    expect.stringMatching(/starts empty/),
  ]);
  expect(() => keptIn(undefined, { serverBanlist: data.path("typo/bans.json") })).toThrow(/no folder/);
});

test("the whitelist's switch is the option, else the console's last word", async () => {
  const { folder } = folderWith();
  const { lists } = keptIn(folder);
  lists.allowed.add({ name: "Ada" });
  await lists.keep!("allowed");
  expect(keptIn(folder).lists.isAllowListOn).toBe(false);
  expect(keptIn(folder, { useServerWhitelist: true }).lists.isAllowListOn).toBe(true);
});

test("a long list is written between other work, and an edit or a ban that comes meanwhile is not lost", async () => {
  const names = Array.from({ length: 9000 }, (_, n) => `Griefer ${n}`);
  const { folder, write, json } = folderWith({ [BANS]: names });
  const { ban } = keptIn(folder);
  const first = ban("first");
  await new Promise(setImmediate);
  expect(json(BANS)).toHaveLength(names.length);
  write(BANS, [...names, "edited"]);
  await Promise.all([first, ban("second")]);
  expect(json(BANS)).toEqual([...names, "first", "second", "edited"]);
  expect(readdirSync(folder)).toEqual([BANS]);
});
