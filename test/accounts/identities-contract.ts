// What both databases must do for the subjects of providers.

import { signIn } from "lockstride";
import { expect, test } from "vitest";
import type { NewStore } from "./contract.ts";
import { issuerStandIn } from "./issuer-stand-in.ts";
import { accountsService, outcome } from "./rig.ts";
import { steamIdOf, steamStandIn } from "./steam-stand-in.ts";

/** Takes the tables back to before the migration that brought identities. */
export async function undoIdentities(sql): Promise<void> {
  for (const table of ["identities", "former_identities", "activity_players"])
    await sql.schema.dropTable(table).execute();
  await sql.schema.alterTable("accounts").dropColumn("rating").execute();
  await sql.deleteFrom("lockstride_migrations").where("name", ">=", "0003-identities").execute();
}

export function identitiesContract(newStore: NewStore): void {
  async function start(parts?, extra = {}) {
    const issuer = await issuerStandIn();
    const store = parts ?? (await newStore()).parts;
    const rig = await accountsService({ ...store, openId: issuer.settings, ...extra });
    const enter = async (claims) => signIn({ coordinator: rig.coordinator, jwt: await issuer.sign(claims) });
    return { ...rig, store, enter };
  }

  test("a subject has one account, and never gets another's by its name or from another provider", async () => {
    const steam = await steamStandIn();
    const { enter, coordinator, ...rig } = await start(undefined, { steam: steam.settings });
    const sub = steamIdOf(1);
    const others = [
      await rig.signUp("Ada"),
      await signIn({ coordinator, steamTicket: steam.ticketFor(1), username: "Bo" }),
    ];
    const ada = await enter({ sub, name: "Ada" });
    expect(ada.username).toMatch(/^Ada#\d{4}$/);
    const again = await enter({ sub, name: "Countess" });
    expect([again.id, again.username]).toEqual([ada.id, ada.username]);
    expect(await outcome(rig.signIn(ada.username, ""))).toBe("wrong-password");

    const otherIssuer = await start(rig.store);
    others.push(await enter({ sub: "2", name: "Ada" }), await otherIssuer.enter({ sub, name: "Ada" }));
    expect(new Set([ada, ...others].map(({ id }) => id)).size).toBe(5);
  });

  test("first sign-ins at the same moment make one account for each subject", async () => {
    const { enter } = await start();
    const claims = [{ sub: "1" }, { sub: "1" }, { sub: "1", name: "Countess" }, { sub: "2" }, { sub: "2" }];
    const ids = (await Promise.all(claims.map(enter))).map(({ id }) => id);
    expect(ids).toEqual([ids[0], ids[0], ids[0], ids[3], ids[3]]);
    expect(ids[0]).not.toBe(ids[3]);
  });

  test("the rating is that of the last sign-in, also as friends see it", async () => {
    const { enter, accounts } = await start();
    const [ada, bo] = [await enter({ rating: 1500.25 }), await enter({ sub: "2", name: "Bo" })];
    await ada.requestFriend("Bo");
    await bo.acceptFriend("Ada");
    expect(await accounts.friendsOf(bo.id)).toMatchObject([{ id: ada.id, rating: 1500.25 }]);
    const ratings = [];
    for (const rating of [-3, 0, "1600", "high", 1e300, undefined]) {
      await enter({ rating });
      ratings.push((await accounts.accountOfToken(ada.token))!.rating);
    }
    expect(ratings).toEqual([-3, 0, 1600, undefined, 1e300, undefined]);
  });

  test("deleting an account loses its friends and tokens, and sheds neither its id nor its name", async () => {
    const { enter, signUp } = await start();
    const ada = await enter({});
    await ada.requestFriend((await signUp("Bo")).username);
    await ada.delete();
    await (await enter({ name: "Innocent" })).delete();
    const back = await enter({ name: "Innocent" });
    expect([back.id, back.username, await back.friends()]).toEqual([ada.id, "Ada", []]);
    expect(await outcome(signIn(ada))).toBe("signed-out");
  });

  test("Steam players from before the table of identities keep their accounts and friends", async () => {
    const [store, steam] = [await newStore(), await steamStandIn()];
    const before = await accountsService(store.parts);
    const old = [await before.signUp("Ada"), await before.signUp("Bo"), await before.signUp("Cy")];
    await before.close();
    const database = await store.connect();
    await undoIdentities(database);
    for (const player of [1, 2]) {
      const change = { password: null, steam_id: steamIdOf(player) };
      await database
        .updateTable("accounts")
        .set(change)
        .where("id", "=", old[player - 1].id)
        .execute();
    }

    const { coordinator, ...rig } = await accountsService({ ...store.parts, steam: steam.settings });
    steam.friends.set(1, [2]);
    const ada = await signIn({ coordinator, steamTicket: steam.ticketFor(1) });
    expect([ada.id, (await rig.signIn("Cy")).id]).toEqual([old[0].id, old[2].id]);
    expect(await ada.friends()).toMatchObject([{ username: "Bo", steam: true }]);
  });
}
