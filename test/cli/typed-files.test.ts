// What people type or edit, saved as their editors and shells save it. Settings, lists and scripts have tests of their own.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { dropLineEndings } from "../../src/cli/flags.ts";
import { askSecrets } from "../../src/cli/passwords.ts";
import { LoginFile } from "../../src/cli/stored-account.ts";
import { loadSecret } from "../../src/coordinator/secret.ts";
import { readQueuesFile } from "../../src/fleet/queues-file.ts";
import { rulebookOf } from "../../src/game/rulebook.ts";
import game from "../fleet/game.ts";
import { emptyFolder } from "./processes.ts";

const QUEUES = '{\n  "Mêlée": {\n    "players": 4,\n    "options": { "map": "crater" }\n  }\n}\n';

function readQueues(bytes: Buffer | string) {
  const path = join(emptyFolder(), "queues.json");
  writeFileSync(path, bytes);
  return readQueuesFile(path, rulebookOf(game));
}

function readPasswords(bytes: Buffer | string) {
  const spy = vi.spyOn(process, "stdin", "get").mockReturnValue(Readable.from([Buffer.from(bytes)]));
  onTestFinished(() => spy.mockRestore());
  return askSecrets({ label: "Password" }, { label: "New password", isNew: true });
}

function readSecret(bytes: Buffer) {
  const folder = emptyFolder();
  writeFileSync(join(folder, "secret.json"), bytes);
  return loadSecret(undefined, folder).then((secret) => Buffer.from(secret).toString());
}

async function readLogin(save: (text: string) => Buffer) {
  const file = new LoginFile("http://localhost:7350", emptyFolder());
  await file.write({ username: "Zoë", token: "abc" });
  writeFileSync(file.path, save(readFileSync(file.path, "utf8")));
  return (await file.read()).username;
}

const READERS = [
  ["queues", async (save) => readQueues(save(QUEUES)), { Mêlée: { players: 4, options: { map: "crater" } } }],
  ["passwords", (save) => readPasswords(save("öld one \nnew one\n")), ["öld one ", "new one"]],
  ["a secret", (save) => readSecret(save('{"version":1,"secret":"sixteen lëtters!"}\n')), "sixteen lëtters!"],
  ["a login", readLogin, "Zoë"],
];

describe.each(READERS)("a file with %s", (_, read, expected) => {
  test.each([
    ["Notepad", (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`)],
    ["Windows PowerShell 5", (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le")],
    ["an editor that drops the last line ending", (text) => Buffer.from(text.slice(0, -1))],
    ["one that adds blank lines", (text) => Buffer.from(`${text}\n\n`)],
  ])("reads the same from %s", async (_, save) => {
    expect(await read(save)).toEqual(expected);
  });

  test("is refused in Windows-1252, with the cause", async () => {
    await expect(read((text) => Buffer.from(text, "latin1"))).rejects.toThrow("Save it as UTF-8");
  });
});

test("queues may have comments, a last comma and a number in quotes", () => {
  const typed = QUEUES.replace("4,", '"4", // two a side').replace('"crater"', '"crater",');
  expect(readQueues(typed)).toEqual(readQueues(QUEUES));
});

test.each([
  [`\`\`\`json\n${QUEUES}\`\`\``, /line 1: this is not JSON/],
  [QUEUES.replace("crater", "Crater"), /line 2: .*map must be one of/],
  [QUEUES.replace("4", '"1.000"'), /line 3: players must be a number/],
  ["", /must hold queues by name/],
])("queues that are ambiguous or broken are refused with the line and the cause (%#)", (text, message) => {
  expect(() => readQueues(text)).toThrow(message);
});

test("a new password with a space at its end is refused, since a shell may have added it", async () => {
  await expect(readPasswords("old one\r\nnew one \r\n")).rejects.toThrow("has a space at one end");
});

test("variables lose their line endings, unless that would lose a data folder", () => {
  const folder = join(emptyFolder(), "data\r");
  const given = {
    LOCKSTRIDE_RCON_PASSWORD: " pw \r",
    LOCKSTRIDE_SECRET: "s\n",
    LOCKSTRIDE_DATA_DIR: folder,
    IFS: "\n",
  };
  const cleaned = (environment) => dropLineEndings(environment) ?? environment;
  const expected = { LOCKSTRIDE_RCON_PASSWORD: " pw ", LOCKSTRIDE_SECRET: "s", IFS: "\n" };
  expect(cleaned({ ...given })).toEqual({ ...expected, LOCKSTRIDE_DATA_DIR: folder.trim() });
  mkdirSync(folder);
  expect(cleaned({ ...given })).toEqual({ ...expected, LOCKSTRIDE_DATA_DIR: folder });
});
