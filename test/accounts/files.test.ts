import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { signIn } from "lockstride";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { LoginFile, storedAccount } from "../../src/cli/stored-account.ts";
import { openSqlite } from "../../src/coordinator/accounts/sqlite.ts";
import { emptyFolder } from "../cli/processes.ts";
import { accountsService, outcome, PASSWORD } from "./rig.ts";
import { steamIdOf, steamStandIn } from "./steam-stand-in.ts";

/** Ada's, in v1/accounts.sqlite. Never write that file again: it stands for the ones that operators have. */
const TOKEN = "lockstride1_dIFJMZafEJXS3UNHe_cEvwzfhXXOqoYT6S4DQ855y48";

function versionOne() {
  const dataDir = emptyFolder();
  const path = join(dataDir, "accounts.sqlite");
  copyFileSync(new URL("v1/accounts.sqlite", import.meta.url), path);
  return { dataDir, path };
}

describe("accounts.sqlite", () => {
  test("of version 1 keeps its passwords, tokens, friends and reserved names", async () => {
    const { coordinator, ...rig } = await accountsService({ dataDir: versionOne().dataDir });
    const ada = await signIn({ coordinator, token: TOKEN });
    expect(await ada.friends()).toEqual([{ username: "Bø", status: "friend", steam: false, playing: null }]);
    expect(await (await rig.signIn("BØ")).presence()).toBe(false);
    expect([await outcome(rig.signUp("G0ne")), await outcome(rig.signUp("Аda"))]).toEqual(["name-taken", "name-taken"]);
  });

  test("of version 1 keeps its ids and its Steam players, also after a move to PostgreSQL was undone", async () => {
    const { dataDir, path } = versionOne();
    const steam = await steamStandIn();
    const file = new Database(path);
    const { id } = file.prepare("select id from accounts where username = 'Ada'").get();
    file.prepare("update accounts set steam_id = ? where id = ?").run(steamIdOf(1), id);
    file.exec(
      "create trigger moved_update_on_accounts before update on accounts begin select raise(abort, 'moved'); end",
    );
    file.close();
    const { coordinator } = await accountsService({ dataDir, steam: steam.settings });
    expect((await signIn({ coordinator, token: TOKEN })).id).toBe(id);
    expect((await signIn({ coordinator, steamTicket: steam.ticketFor(1) })).id).toBe(id);
  });

  test("of version 1 has no recovery codes, until a player asks for one", async () => {
    const rig = await accountsService({ dataDir: versionOne().dataDir });
    const bo = await rig.signIn("Bø");
    expect(await bo.hasRecoveryCode()).toBe(false);
    const back = await rig.recover("Bø", await bo.newRecoveryCode(PASSWORD), "battery staple");
    expect(await back.friends()).toMatchObject([{ username: "Ada" }]);
  });

  test("from a newer version is refused", async () => {
    const { dataDir, path } = versionOne();
    const sql = await openSqlite(path);
    await sql.insertInto("lockstride_migrations").values({ name: "9999-later", timestamp: "2099-01-01" }).execute();
    await sql.destroy();
    expect(await outcome(accountsService({ dataDir }))).toBe("incompatible");
  });

  test("that is damaged is named, and left as it is", async () => {
    const { dataDir, path } = versionOne();
    for (const bytes of [readFileSync(path).subarray(0, 6000), Buffer.from("no database\n".repeat(100))]) {
      writeFileSync(path, bytes);
      const refusal = { code: "storage", message: expect.stringContaining(path) };
      await expect(accountsService({ dataDir })).rejects.toMatchObject(refusal);
      expect(readFileSync(path).equals(bytes)).toBe(true);
    }
  });
});

describe("a kept login", () => {
  const ada = { coordinator: "https://play.example.com/", username: "Ada", token: "hunter2" };

  test("is found for its own coordinator alone, in the data folder first", async () => {
    vi.stubEnv("XDG_CONFIG_HOME", emptyFolder());
    onTestFinished(() => void vi.unstubAllEnvs());
    const dataDir = emptyFolder();
    await new LoginFile(ada.coordinator).write(ada);
    expect(await storedAccount("https://PLAY.example.com:443", dataDir)).toEqual(ada);
    expect(await storedAccount("http://play.example.com", dataDir)).toBeUndefined();
    await new LoginFile(ada.coordinator, dataDir).write({ ...ada, username: "Server" });
    expect(await storedAccount(ada.coordinator, dataDir)).toMatchObject({ username: "Server" });
  });

  test("is read in version 1, and otherwise refused without quoting it", async () => {
    const file = new LoginFile(ada.coordinator, emptyFolder());
    await file.write(ada);
    const text = JSON.stringify({ version: 1, ...ada });
    writeFileSync(file.path, `\ufeff${text}\r\n`);
    expect(await file.read()).toEqual(ada);
    const cuts = Array.from(text, (_, length) => text.slice(0, length));
    for (const bad of [...cuts, "null", text.replace(":1", ":2"), text.replace("play", "other")]) {
      writeFileSync(file.path, bad);
      await expect(file.read()).rejects.toMatchObject({
        code: "bad-file",
        message: expect.not.stringMatching(/hunter/),
      });
    }
  });
});
