// Who a hello is from. The coordinator is not asked.

import { equalBytes } from "@noble/ciphers/utils.js";
import { hostOf } from "../../base/address.ts";
import { cleanText } from "../../base/text.ts";
import type { Link } from "../../link/link.ts";
import type { Message } from "../../wire/messages.ts";
import { JOIN_KEY_LIFE_MS, type JoinKey, joinKeyOf, type VerificationKey } from "../../wire/verification.ts";
import type { Identity } from "../session/identity.ts";
import { identityOf } from "../session/roster.ts";
import type { Needs } from "../shared/context.ts";
import type { Rejection } from "./rejections.ts";

export function guestOf(link: Link, hello: Message<"hello">): Identity {
  return { name: cleanText(hello.name).trim(), key: link.fingerprint, verified: false, address: hostOf(link.address) };
}

/** The host and the admins answer for themselves alone, so that they can turn out a tab of their own browser. */
export function otherKeysOf(
  { settings, timeline }: Needs<"settings" | "timeline">,
  identity: Identity,
  hello: Message<"hello">,
): string[] {
  const { config, lists } = settings;
  const isTrusted =
    identity.key === config.host || timeline.session.roster.heldBy(identity.key)?.admin || lists.isAdmin(identity);
  return isTrusted ? [] : hello.otherKeys;
}

export function identify(
  { dialler: { coordinator }, settings: { config }, timeline }: Needs<"dialler" | "settings" | "timeline">,
  link: Link,
  hello: Message<"hello">,
): Identity | Rejection | "prove" {
  const guest = guestOf(link, hello);
  const held = timeline.session.roster.heldBy(guest.key);
  const seated = held && { ...guest, ...identityOf(held) };
  // Like a guest's new process, a seat from a save is asked for its account if it has one.
  if (seated && (seated.verified || (!held.awaited && held.incarnation === hello.incarnation))) return seated;

  if (!hello.hasAccount || !coordinator) {
    // The rule is the host's own, who may have been a guest all along.
    const isGuestHost = guest.key === config.host && (held || !timeline.session.roster.of(guest.key)?.reserved);
    if (!config.house.verifiedOnly || isGuestHost) return seated ?? guest;
    return hello.hasAccount
      ? unverified("This match takes verified players only, and its host has no coordinator to verify them with.")
      : {
          code: "unverified",
          reason: "This match takes verified players only. Sign in, and join with the option account.",
        };
  }
  const verificationKey = coordinator.verificationKey();
  if (!verificationKey)
    return unverified("The host cannot reach its coordinator, so it cannot verify accounts. Try later.");
  const { joinKey } = hello;
  if (!joinKey) return "prove";
  return (
    judgeKey(verificationKey, joinKey, guest.key) ?? {
      ...guest,
      name: joinKey.username,
      verified: true,
      account: joinKey.account,
    }
  );
}

function judgeKey(
  verificationKey: VerificationKey,
  { key, ...claim }: JoinKey,
  identity: string,
): Rejection | undefined {
  if (!equalBytes(key, joinKeyOf(verificationKey.key, claim, identity))) {
    return unverified("The host could not verify your account. Sign in at the coordinator that this match uses.");
  }
  // Only the coordinator could have named this time, so one that lies ahead shows a lagging clock here and no forgery.
  if (verificationKey.now() - claim.time <= JOIN_KEY_LIFE_MS) return undefined;
  return unverified("The proof of your account is more than five minutes old. Join again.");
}

/** For a player who is signed in. */
function unverified(reason: string): Rejection {
  return { code: "unverified", reason, detail: { case: "unproven" } };
}
