// The fields of messages that say who a player is, and who may do what.

import { t } from "../game/fields.ts";
import { accountId } from "./account-ids.ts";
import { fingerprint, playerName } from "./common-fields.ts";
import { MAX_BAN_REASON_LENGTH, MAX_SHARED_LIST_ENTRIES } from "./limits.ts";

export const joinKey = t.object({ account: accountId, username: playerName, time: t.float(), key: t.bytes(32) });

const scope = t.optional(t.enum(["key", "account", "guests"]));
const person = t.object({ name: playerName, key: t.optional(fingerprint), account: t.optional(accountId), scope });
const people = t.list(person, MAX_SHARED_LIST_ENTRIES);
const ban = t.object({
  name: t.optional(playerName),
  key: t.optional(fingerprint),
  scope,
  address: t.optional(t.string(64)),
  reason: t.string(MAX_BAN_REASON_LENGTH),
});
/** Absent on a dedicated server, which has no successor to keep them for. */
export const lists = t.optional(
  t.object({
    bans: t.list(ban, MAX_SHARED_LIST_ENTRIES),
    admins: people,
    allowed: people,
    isAllowListOn: t.bool(),
    muted: people,
  }),
);
