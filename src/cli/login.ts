import { dirname } from "node:path";
import { type Command, Option } from "commander";
import type { Account, Credentials } from "../accounts/account.ts";
import { signInWith, signUpWith } from "../accounts/sign-in.ts";
import { SignedIn } from "../accounts/signed-in.ts";
import { LockstrideError } from "../base/errors.ts";
import { nodePlatform } from "../platform/node/platform.ts";
import { print } from "./output.ts";
import { askPasswords, askSecrets, PASSWORD_HELP } from "./passwords.ts";
import { LoginFile, storedAccount } from "./stored-account.ts";

export interface LoginFlags {
  coordinator: string;
  dataDir?: string;
}

export type KeptAccount = Omit<Account, "id">;

export function loginFolderFlag(): Option {
  return new Option("--data-dir <folder>", "where the account's token is kept (default: ~/.config/lockstride)");
}

export function withLoginFlags(command: Command): Command {
  const coordinator = new Option("--coordinator <url>", "the coordinator that keeps the account");
  return command
    .addOption(coordinator.env("LOCKSTRIDE_COORDINATOR").makeOptionMandatory())
    .addOption(loginFolderFlag());
}

/** The account that `lockstride login` kept. */
export async function keptAccount({ coordinator, dataDir }: LoginFlags): Promise<KeptAccount> {
  const credentials = await storedAccount(coordinator, dataDir);
  if (credentials) return new SignedIn(nodePlatform, credentials);
  throw new LockstrideError("unverified", `You are not signed in to ${coordinator}. Run lockstride login first.`);
}

export function addLogin(program: Command): void {
  const ways = [
    { name: "signup", purpose: "make an account on a coordinator, and keep its token", enter: signUpWith, isNew: true },
    { name: "login", purpose: "sign in to a coordinator, and keep the token", enter: signInWith, isNew: false },
  ];
  for (const { name, purpose, enter, isNew } of ways) {
    withLoginFlags(program.command(name).description(purpose))
      .argument("<username>", "the account's name, of 1 to 32 characters")
      .addHelpText("after", PASSWORD_HELP)
      .action(async (username: string, { coordinator, dataDir }: LoginFlags) => {
        const file = new LoginFile(coordinator, dataDir);
        const [password] = await askPasswords({ label: "Password", isNew });
        const account = await enter({ coordinator, username, password: password! }, nodePlatform);
        await keep(file, account);
      });
  }
  withLoginFlags(program.command("recover").description("set a new password with a recovery code, and sign in"))
    .argument("<username>", "the account's name")
    .addHelpText(
      "after",
      "\nThe code and then the new password come from lines of standard input,\nwhich a terminal does not show.",
    )
    .action(recover);
  withLoginFlags(program.command("logout").description("revoke the kept token, and forget it")).action(logOut);
}

async function keep(file: LoginFile, account: Account): Promise<void> {
  print(`Signed in to ${account.coordinator} as ${account.username}.`);
  printRecoveryCode(account.recoveryCode);
  await file.write(account);
  print(`The token is in ${file.path}.`);
}

export function printRecoveryCode(code: string | null): void {
  if (code)
    print(`Recovery code: ${code}\nKeep it safe. It resets a forgotten password once, and replaces any earlier code.`);
}

async function recover(username: string, { coordinator, dataDir }: LoginFlags): Promise<void> {
  const file = new LoginFile(coordinator, dataDir);
  const [code, password] = await askSecrets({ label: "Recovery code" }, { label: "New password", isNew: true });
  await keep(
    file,
    await signInWith({ coordinator, username, recoveryCode: code!, newPassword: password! }, nodePlatform),
  );
}

async function logOut({ coordinator, dataDir }: LoginFlags): Promise<void> {
  const file = new LoginFile(coordinator, dataDir);
  const credentials = await file.read();
  if (!credentials) return print(`No token for ${coordinator} is kept in ${dirname(file.path)}.`);
  await file.remove();
  await revoke(credentials);
  print(`Signed ${credentials.username} out.`);
}

function revoke(credentials: Credentials): Promise<void> {
  return new SignedIn(nodePlatform, credentials).signOut().catch((cause: LockstrideError) => {
    const problem = "The token is gone from this machine, but was not revoked; lockstride account revoke can, later.";
    throw new LockstrideError(cause.code, `${problem} ${cause.message}`, { cause });
  });
}
