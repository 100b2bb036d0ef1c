// Recovery codes, as part of contract.ts.

import { inspect } from "node:util";
import { signIn } from "lockstride";
import { expect, test } from "vitest";
import { resetAccount } from "../../src/coordinator/accounts/operator-reset.ts";
import { TABLE_NAMES } from "../../src/coordinator/accounts/schema.ts";
import type { NewStore } from "./contract.ts";
import { undoIdentities } from "./identities-contract.ts";
import { accountsService, outcome, PASSWORD } from "./rig.ts";

const NEW = "battery staple";

export function recoveryContract(newStore: NewStore): void {
  async function start() {
    const store = await newStore();
    return { ...(await accountsService(store.parts)), store };
  }

  test("the code from signing up sets a new password once, ends every session, and is kept nowhere", async () => {
    const rig = await start();
    const [ada, laptop, bo] = [await rig.signUp("Ada"), await rig.signIn("Ada"), await rig.signUp("Bo")];
    const code = ada.recoveryCode!;
    expect([code, laptop.recoveryCode]).toEqual([expect.stringMatching(/^(\w{4}-){4}\w{4}$/), null]);
    const refused = [rig.recover("Bo", code, NEW), rig.recover("Nobody", code, NEW), rig.recover("Ada", "", NEW)];
    expect(await Promise.all(refused.map(outcome))).toEqual(Array(3).fill("wrong-password"));
    expect(await outcome(rig.recover("Ada", code, "short"))).toBe("invalid-option");

    const typed = ` ${code.toLowerCase().replaceAll("-", " – ").replaceAll("0", "o").replaceAll("1", "l")}\r\n`;
    const back = await rig.recover("ADA", typed, NEW);
    const tries = [back, bo, ada, laptop].map((account) => signIn(account));
    tries.push(rig.signIn("Ada"), rig.signIn("Ada", NEW), rig.recover("Ada", code, PASSWORD));
    expect((await Promise.all(tries.map(outcome))).join(" ")).toBe(
      "ok ok signed-out signed-out wrong-password ok wrong-password",
    );

    const sql = await rig.store.connect();
    const rows = await Promise.all(TABLE_NAMES.map((table) => sql.selectFrom(table).selectAll().execute()));
    const kept = (JSON.stringify([rows, rig.logs, rig.requests, ada, back]) + inspect(back)).replaceAll("-", "");
    for (const secret of [code, back.recoveryCode!]) expect(kept).not.toContain(secret.replaceAll("-", ""));
    expect(await outcome(rig.recover("Ada", back.recoveryCode!, PASSWORD))).toBe("ok");
  });

  test("of several uses of a code at once, one counts", async () => {
    const rig = await start();
    const { recoveryCode } = await rig.signUp("Ada");
    const passwords = [1, 2, 3, 4].map((number) => `${NEW} ${number}`);
    const uses = await Promise.all(passwords.map((password) => outcome(rig.recover("Ada", recoveryCode!, password))));
    expect(uses.toSorted()).toEqual(["ok", ...Array(3).fill("wrong-password")]);
    expect(await Promise.all(passwords.map((password) => outcome(rig.signIn("Ada", password))))).toEqual(uses);
  });

  test("wrong codes are limited for their sender alone, and wrong passwords do not use them up", async () => {
    const rig = await start();
    const { recoveryCode } = await rig.signUp("Ada");
    for (let count = 0; count < 10; count++) await outcome(rig.recover("Ada", "AAAA".repeat(5), NEW));
    expect(await outcome(rig.recover("Ada", recoveryCode!, NEW))).toBe("rate-limited");
    rig.client.host = "192.0.2.2";
    for (let count = 0; count < 10; count++) await outcome(rig.signIn("Ada", "forgotten"));
    expect(await outcome(rig.signIn("Ada"))).toBe("rate-limited");
    expect(await outcome(rig.recover("Ada", recoveryCode!, NEW))).toBe("ok");
  });

  test("a new code takes the password, and a new password voids a code that a thief made with the old one", async () => {
    const rig = await start();
    const [ada, thief] = [await rig.signUp("Ada"), await rig.signIn("Ada")];
    expect(await outcome(thief.newRecoveryCode("a wild guess"))).toBe("wrong-password");
    const stolen = await thief.newRecoveryCode(PASSWORD);
    expect(await outcome(rig.recover("Ada", ada.recoveryCode!, NEW))).toBe("wrong-password");
    const code = await ada.changePassword(PASSWORD, NEW);
    expect(await outcome(rig.recover("Ada", stolen, NEW))).toBe("wrong-password");
    expect(await outcome(rig.recover("Ada", code, NEW))).toBe("ok");
  });

  test("the operator's reset, beside a running coordinator, leaves its code as the only way in", async () => {
    const rig = await start();
    const place = rig.store.parts as Parameters<typeof resetAccount>[0];
    const ada = await rig.signUp("Ada");
    const { username, recoveryCode } = await resetAccount(place, "ada");
    const tries = [signIn(ada), rig.signIn("Ada"), rig.signIn("Ada", "!"), rig.recover("Ada", ada.recoveryCode!, NEW)];
    expect(await Promise.all(tries.map(outcome))).toEqual(["signed-out", ...Array(3).fill("wrong-password")]);
    await rig.recover(username, recoveryCode, NEW);
    expect(await outcome(rig.signIn("Ada", NEW))).toBe("ok");
    expect(await outcome(resetAccount(place, "Nobody"))).toBe("unknown-player");
  });

  test("tables from before recovery codes are migrated, and their accounts can get one", async () => {
    const first = await start();
    const [{ token }] = [await first.signUp("Ada"), await first.signUp("Bo")];
    await first.close();
    const sql = await first.store.connect();
    await undoIdentities(sql);
    await sql.schema.alterTable("accounts").dropColumn("recovery_code").execute();
    await sql.deleteFrom("lockstride_migrations").where("name", "!=", "0001-accounts").execute();

    const rig = await accountsService(first.store.parts);
    const ada = await signIn({ coordinator: rig.coordinator, token });
    expect([await ada.hasRecoveryCode(), await outcome(rig.recover("Ada", "", NEW))]).toEqual([
      false,
      "wrong-password",
    ]);
    const code = await ada.newRecoveryCode(PASSWORD);
    expect([await ada.hasRecoveryCode(), await outcome(rig.recover("Ada", code, NEW))]).toEqual([true, "ok"]);
    const { recoveryCode } = await resetAccount(first.store.parts as never, "Bo");
    expect(await outcome(rig.recover("Bo", recoveryCode, NEW))).toBe("ok");
  });
}
