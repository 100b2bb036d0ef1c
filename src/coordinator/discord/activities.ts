import { activityKeyOf } from "../../wire/discord.ts";
import type { Attempt, Attempts } from "../accounts/attempts.ts";
import type { Body } from "../accounts/body.ts";
import type { AccountsParts, Visit } from "../accounts/contract.ts";
import type { Database } from "../accounts/database.ts";
import type { ProviderSignIn } from "../accounts/provider-sign-in.ts";
import { notAllowed } from "../accounts/refusals.ts";
import { keyFor } from "../secret.ts";
import type { Instances } from "./instances.ts";
import { activityOf, issuePass, type Pass } from "./pass.ts";
import { addPlayer, playerIn } from "./players.ts";
import { codeIn, DISCORD, type DiscordUsers, newDeadline } from "./users.ts";

/** How long Discord's word that somebody is in an instance counts. */
const FRESH_MS = 15_000;
/** It goes into a path, so it has no dot and no slash. */
const INSTANCE = /^[\w-]{1,128}$/;
const OUTSIDE = "Discord does not have you in this Activity. Join it from Discord.";

interface Deps {
  readonly parts: AccountsParts;
  readonly attempts: Attempts;
  readonly database: Database;
  readonly instances: Instances;
  readonly providerSignIn: ProviderSignIn;
  readonly users: DiscordUsers;
}

/** Gives passes to those whom Discord has in an Activity's instance. */
export class Activities {
  constructor(private readonly deps: Deps) {}

  async enter(network: string, body: Body): Promise<object> {
    const { attempts, database, instances, parts, providerSignIn, users } = this.deps;
    const code = codeIn(body);
    const instance = body.matching("instance", INSTANCE, "the id of an Activity's instance");
    const [startedAt, deadline] = [parts.now(), newDeadline()];
    // The address is the proxy's, and everybody's. So it pays only for instances that do not exist.
    if (!instances.wasLive(instance)) {
      const guesses: Attempt[] = [
        ["unknownActivitiesFromAddress", network],
        ["unknownActivities", ""],
      ];
      await attempts.take(...guesses);
      if (!(await instances.usersOf(instance, startedAt, deadline))) throw notAllowed(OUTSIDE);
      await attempts.giveBack(...guesses);
    }
    await attempts.take(["signInsToActivity", instance]);
    const user = await users.userOf(code, deadline);
    const isInside = async (since: number) => (await instances.usersOf(instance, since, deadline))?.includes(user.id);
    // An earlier answer cannot know of a late comer.
    if (!(await isInside(startedAt - FRESH_MS)) && !(await isInside(parts.now()))) throw notAllowed(OUTSIDE);

    const { id, token } = await providerSignIn.signInAs(DISCORD, user, `${DISCORD} ${user.id}`);
    const [activity, issuedAt] = [activityOf(activityKeyOf(instance)), Math.floor(parts.now())];
    return {
      id,
      username: await database.use((sql) => addPlayer(sql, { activity, instance, account_id: id }, user, issuedAt)),
      token: issuePass(parts.secret, { token, account: id, activity, issuedAt }),
      // The frame may have no storage to keep a key in.
      identity: keyFor(parts.secret, "activity identity", activity, id).toString("hex"),
      accessToken: user.accessToken,
    };
  }

  async visitOf({ activity, account, issuedAt }: Pass): Promise<Visit | undefined> {
    const { database, instances, parts } = this.deps;
    const player = await database.use((sql) => playerIn(sql, activity, account));
    if (!player) return undefined;
    const confirm = async (): Promise<void> => {
      const since = parts.now() - FRESH_MS;
      if (issuedAt > since) return;
      const users = await instances.usersOf(player.instance, since, newDeadline());
      if (!users?.includes(player.user_id)) throw notAllowed(OUTSIDE);
    };
    return { activity, key: activityKeyOf(player.instance), name: player.name, confirm };
  }
}
