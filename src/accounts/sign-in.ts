import { bytesToHex } from "@noble/hashes/utils.js";
import { invalidOption } from "../base/errors.ts";
import type { Platform } from "../base/platform.ts";
import { askCoordinator, isUsername, tokenOf } from "../connect/account-requests.ts";
import { notACoordinator, parseCoordinatorUrl } from "../connect/coordinator-url.ts";
import { isRecord } from "../game/field-spec.ts";
import { isBytes } from "../game/values.ts";
import { describe, suggest } from "../game/wording.ts";
import { isAccountId } from "../wire/account-ids.ts";
import type { Account, SignInOptions, SignUpOptions } from "./account.ts";
import { checkText, recoveryCodeIn, SignedIn } from "./signed-in.ts";

export async function signUpWith(options: SignUpOptions, platform: Platform): Promise<Account> {
  const { url, username, password } = read("signUp", options, platform, ["password"]);
  const body = { username: checkText("username", username), password: checkText("password", password) };
  return accountFrom(platform, url, await askCoordinator(platform, url, "v1/sign-up", undefined, body));
}

export async function signInWith(options: SignInOptions, platform: Platform): Promise<Account> {
  const given = read("signIn", options, platform, [
    "password",
    "token",
    "jwt",
    "steamTicket",
    "recoveryCode",
    "newPassword",
  ]);
  const { url, username, password, token, jwt, steamTicket, recoveryCode, newPassword } = given;
  if (
    [password, token, jwt, steamTicket, recoveryCode ?? newPassword].filter((proof) => proof !== undefined).length !== 1
  ) {
    throw invalidOption("Give signIn one of password, token, jwt and steamTicket, or recoveryCode with newPassword.");
  }
  if ((recoveryCode ?? newPassword) !== undefined) {
    const body = {
      username: checkText("username", username),
      recoveryCode: checkText("recoveryCode", recoveryCode),
      newPassword: checkText("newPassword", newPassword),
    };
    return accountFrom(platform, url, await askCoordinator(platform, url, "v1/sign-in/recovery", undefined, body));
  }
  if (token !== undefined) {
    const answer = await askCoordinator(platform, url, "v1/account", tokenOf({ token }));
    return accountFrom(platform, url, { ...answer, token });
  }
  if (password !== undefined) {
    const body = { username: checkText("username", username), password: checkText("password", password) };
    return accountFrom(platform, url, await askCoordinator(platform, url, "v1/sign-in", undefined, body));
  }
  const chosen = { username: username === undefined ? undefined : checkText("username", username) };
  if (jwt !== undefined) {
    const body = { ...chosen, jwt: checkText("jwt", jwt) };
    return accountFrom(platform, url, await askCoordinator(platform, url, "v1/sign-in/jwt", undefined, body));
  }
  const ticket = isBytes(steamTicket)
    ? bytesToHex(Uint8Array.from(steamTicket))
    : checkText("steamTicket", steamTicket);
  const body = { ...chosen, ticket };
  return accountFrom(platform, url, await askCoordinator(platform, url, "v1/sign-in/steam", undefined, body));
}

/** No message quotes a value, since a password may have been put in the wrong place. */
function read(
  caller: string,
  options: unknown,
  { web }: Platform,
  proofs: string[],
): Record<string, unknown> & { url: URL } {
  if (!isRecord(options)) throw invalidOption(`${caller} takes an object: { coordinator, username, password }.`);
  const known = ["coordinator", "username", ...proofs];
  const unknown = Object.keys(options).find((key) => options[key] !== undefined && !known.includes(key));
  if (unknown) throw invalidOption(`${caller} has no option ${describe(unknown)}. ${suggest(unknown, known)}`);
  return { ...options, url: parseCoordinatorUrl(options.coordinator, web?.base) };
}

export function accountFrom(platform: Platform, url: URL, answer: Record<string, unknown>): Account {
  const { id, username, token } = answer;
  if (!isAccountId(id) || !isUsername(username) || typeof token !== "string")
    throw notACoordinator(url, "something other than an account");
  return new SignedIn(platform, { coordinator: url.href, username, token }, id, recoveryCodeIn(answer));
}
