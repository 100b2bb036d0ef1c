import fc from "fast-check";
import { expect, test } from "vitest";
import { LockstrideError } from "../../src/base/errors.ts";
import { resolveConfig } from "../../src/server/config.ts";
import { readSettingsFile } from "../../src/server/files/settings-file.ts";
import { folderWith, sample } from "./rig.ts";

const NAME = "server-settings.json";
const SAMPLE = sample(NAME);
const coordinator = "http://127.0.0.1:1";
const read = (content: unknown) => readSettingsFile(folderWith({ [NAME]: content }).path(NAME));
const utf16 = (text: string) => Buffer.from(text, "utf16le");

test("every setting arrives in its own unit, and those without a meaning get one notice", () => {
  expect(resolveConfig({}, read(SAMPLE))).toEqual({
    host: {
      dedicated: true,
      title: "Zoë's Würfelfabrik",
      description: "Slow and friendly, see https://example.org/rules",
      tags: ["co-op", "casual"],
      maxPlayers: 9,
      password: "0042",
      verifiedOnly: false,
      uploadBytesPerSecond: 2_500_000,
      uploadSlots: 3,
    },
    hooks: {
      house: {
        returnersExceedLimit: true,
        minimumLatencyTicks: 4,
        afkKickMs: 1_800_000,
        pausesWhenEmpty: false,
        pausesForJoins: true,
      },
      isOnLan: false,
      pausing: "everyone",
    },
    isRegistered: false,
    autosaveMs: 150_000,
    autosaveSlots: 7,
    notices: [expect.stringMatching(/no meaning.*max_heartbeats_per_second, allow_commands.*size_peer_count\.$/)],
  });
});

test.each([
  ["a byte order mark", `\ufeff${SAMPLE}`],
  ["UTF-16", utf16(`\ufeff${SAMPLE}`)],
  ["big-endian UTF-16", utf16(`\ufeff${SAMPLE}`).swap16()],
  ["UTF-16 without a mark", utf16(SAMPLE)],
  ["CRLF", SAMPLE.replaceAll("\n", "\r\n")],
  ["comments", `// Ours\n${SAMPLE.replace("9,", "9, /* for now */")}`],
  ["trailing commas", SAMPLE.replace('"casual"', '"casual",').replace(": 10\n", ": 10,\n")],
  ["numbers and booleans in quotes", SAMPLE.replace(/: (true|false|[\d.]+)/g, ': "$1"').replace('"true"', '"True"')],
  ["a repeated comment key", SAMPLE.replace("_comment_visibility", "_comment_max_players")],
])("a file with %s reads the same", (_, content) => {
  expect(read(content).settings).toEqual(read(SAMPLE).settings);
});

test.each([
  ['{\n"name": "a",\n"name": "b"}', /line 3: "name" is also on line 2/],
  ['{"visibility": {"lan": true,\r\n"lan": false}}', /line 2: "lan" is also on line 1/],
  ['{"visibility": {"lan": true},\n"visibility.lan": false}', /line 2: visibility.lan is also inside/],
  ['{"name": "a"\n"tags": []}', /line 2: a comma is missing/],
  ["{\n“name”: “a”}", /line 2: .*straight double quotes/],
  ['{"name": "a"}\n{}', /line 2: more follows/],
  ['{"name": "a"', /line 1: a closing } is missing/],
  ['{\n"max_players": "1,000"}', /line 2: max_players must be a whole number/],
  ['{"max_players": "1.000"}', /max_players must be a whole number/],
  ['{"max_players": -1}', /max_players must be a whole number/],
  ['{"max_players": 2.5}', /max_players must be a whole number/],
  ['{"max_players": ""}', /max_players must be a whole number/],
  ['{"autosave_interval": "10 min"}', /autosave_interval must be a number/],
  ['{"auto_pause": "maybe"}', /auto_pause must be true or false/],
  ['{"require_user_verification": null}', /must be true or false/],
  ['{"game_password": false}', /game_password must be text/],
  ['{"tags": "a, b"}', /tags must be a list/],
  ['{"visibility": "friends"}', /visibility must be an object/],
  ['{\n\n"game_pasword": "x"}', /line 3: .*Did you mean "game_password"/],
  ['{"requireUserVerification": true}', /Did you mean "require_user_verification"/],
  ["[]", /must be an object/],
  ["", /must be an object/],
  [Buffer.from('{\n"name": "Zoë"}', "latin1"), /line 2: .*Save it as UTF-8/],
  ["[".repeat(100_000), /nested too deeply/],
])("what is ambiguous or broken is refused with its line and cause (%#)", (content, message) => {
  expect(() => read(content)).toThrow(message);
  expect(() => read(content)).toThrow(
    expect.objectContaining({ code: "bad-file", message: expect.stringContaining(NAME) }),
  );
});

test.each([
  [{ autosave_slots: 0 }, {}, { autosaveMs: 0, autosaveSlots: 5 }],
  [{ autosave_slots: 0, autosave_interval: 2 }, { autosaveSlots: 3 }, { autosaveMs: 120_000, autosaveSlots: 3 }],
  [{ visibility: "hidden" }, { coordinator }, { host: { visibility: undefined }, hooks: { isOnLan: false } }],
  [{ visibility: "lan" }, { coordinator }, { host: { visibility: undefined }, hooks: { isOnLan: true } }],
  [{ visibility: "public" }, { coordinator }, { host: { visibility: "public" }, hooks: { isOnLan: false } }],
  [{ verify_user_identity: true }, { coordinator }, { host: { verifiedOnly: true } }],
])("Factorio's %j has its meaning", (settings, options, config) => {
  expect(resolveConfig(options, read(settings))).toMatchObject({ ...config, notices: [] });
});

test("no refusal quotes a secret", () => {
  for (const value of ["hunter2", '"hunter2', '["hunter2"]', '"hunter2\\q"', `"${"hunter2".repeat(200)}"`]) {
    expect(() => read(`{"game_password": ${value}}`)).toThrow(/^(?!.*hunter2).*line 1/);
  }
});

test("a misspelt key gets a suggestion, and what is too large here is cut with a notice", () => {
  const { settings, notices } = read({ max_player: 2, colour: 1, max_players: 65_535, name: "n".repeat(101) });
  expect(settings).toEqual({ max_players: 4000, name: "n".repeat(100) });
  expect(notices).toEqual([
    expect.stringMatching(/line 2: .*"max_player".*Did you mean "max_players"\?$/),
    expect.stringMatching(/line 3: .*"colour", so it is ignored\.$/),
    expect.stringMatching(/line 4: max_players is lowered to 4000/),
    expect.stringMatching(/line 5: name is cut/),
  ]);
});

test("a damaged file is read or refused, and never crashes", () => {
  const { path, write } = folderWith();
  const edit = fc.tuple(fc.nat(SAMPLE.length), fc.nat(30), fc.constantFrom("", "{", "[", '"', ",", "null", "\0", "/*"));
  const property = fc.property(edit, ([at, length, text]) => {
    write(NAME, SAMPLE.slice(0, at) + text + SAMPLE.slice(at + length));
    try {
      resolveConfig({}, readSettingsFile(path(NAME)));
    } catch (error) {
      expect(error).toBeInstanceOf(LockstrideError);
      expect(String(error)).toMatch(/line \d+: /);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("an option wins over the file, and the file's silence means Factorio's defaults", () => {
  const options = { maxPlayers: 2, password: "", title: undefined, autoPause: true, autosaveInterval: 0 };
  expect(resolveConfig(options, read(SAMPLE))).toMatchObject({
    host: { maxPlayers: 2, password: "", title: "Zoë's Würfelfabrik" },
    hooks: { house: { pausesWhenEmpty: true } },
    autosaveMs: 0,
  });
  const autosaves = { autosaveMs: 600_000, autosaveSlots: 5 };
  expect(resolveConfig({}, read({}))).toMatchObject({
    host: { maxPlayers: 4000, uploadSlots: 5 },
    hooks: { house: { pausesWhenEmpty: true }, isOnLan: true },
    ...autosaves,
  });
  expect(resolveConfig({}, undefined)).toMatchObject({ hooks: { house: { pausesWhenEmpty: false } }, ...autosaves });
});

test("a public, verified game without a coordinator never starts unverified by itself", () => {
  const file = read({
    visibility: { public: true, lan: true },
    username: "",
    token: "",
    require_user_verification: true,
  });
  expect(() => resolveConfig({}, file)).toThrow(
    /line 8: require_user_verification.*--coordinator.*--verified-only=false/,
  );
  expect(() => resolveConfig({ coordinator, visibility: "offline" }, file)).toThrow(/require_user_verification/);
  expect(resolveConfig({ verifiedOnly: false }, file).notices).toEqual([expect.stringMatching(/line 3: .*not listed/)]);
  expect(resolveConfig({ coordinator }, file)).toMatchObject({
    host: { visibility: "public", verifiedOnly: true },
    notices: [],
  });
});

test("an account has to be whole, and its password is not taken for the game's", () => {
  expect(() => resolveConfig({}, read({ password: "x" }))).toThrow(/line 2: .*game_password/);
  expect(() => resolveConfig({ coordinator }, read({ username: "Ada" }))).toThrow(/lacks a token or a password/);
  const file = read({ username: "Ada", token: "old" });
  expect(resolveConfig({}, file).login).toBeUndefined();
  expect(resolveConfig({ coordinator, accountPassword: "new" }, file).login).toEqual({
    username: "Ada",
    token: "",
    password: "new",
  });
});

test("RCON is off without a password, and on loopback unless told otherwise", () => {
  const plan = (options: object) => resolveConfig(options, undefined);
  expect(plan({ rconPort: 1, rconPassword: "" })).toMatchObject({
    rcon: undefined,
    notices: [expect.stringMatching(/off/)],
  });
  expect(plan({ rconPassword: "x", bind: "0.0.0.0" }).rcon).toEqual({ bind: "127.0.0.1", port: 27015, password: "x" });
  expect(plan({ rconPassword: "x", rconBind: "[::]:99" }).rcon).toMatchObject({ bind: "::", port: 99 });
  expect(plan({ rconPassword: "x", rconBind: "::1", rconPort: 5 }).rcon).toMatchObject({ bind: "::1", port: 5 });
  expect(plan({ bind: "127.0.0.1:99" }).host).toMatchObject({ bind: "127.0.0.1", port: 99 });
  expect(() => plan({ rconBind: "127.0.0.1:99", rconPort: 98 })).toThrow(/disagree/);
});
