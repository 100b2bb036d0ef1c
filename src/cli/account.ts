import { Argument, type Command } from "commander";
import type { Friend } from "../accounts/account.ts";
import { invalidOption } from "../base/errors.ts";
import {
  addLogin,
  type KeptAccount,
  keptAccount,
  type LoginFlags,
  printRecoveryCode,
  withLoginFlags,
} from "./login.ts";
import { print } from "./output.ts";
import { askPasswords, PASSWORD_HELP } from "./passwords.ts";
import { LoginFile } from "./stored-account.ts";

interface Action {
  /** What follows the action's name. */
  readonly takes?: string;
  run(account: KeptAccount, value: string, flags: LoginFlags): Promise<void>;
}

const FRIENDS: Record<string, Action> = {
  list: { run: listFriends },
  add: { takes: "USERNAME", run: (account, name) => account.requestFriend(name).then(() => listFriends(account)) },
  accept: { takes: "USERNAME", run: (account, name) => account.acceptFriend(name).then(() => listFriends(account)) },
  remove: { takes: "USERNAME", run: (account, name) => account.removeFriend(name).then(() => listFriends(account)) },
};

const ACCOUNT: Record<string, Action> = {
  show: { run: show },
  presence: { takes: "on|off", run: setPresence },
  revoke: { takes: "TOKEN-ID", run: (account, id) => account.revokeToken(id).then(() => print("Revoked.")) },
  password: { run: changePassword },
  "recovery-code": { run: replaceRecoveryCode },
  delete: { takes: "USERNAME", run: deleteAccount },
};

export function addAccount(program: Command): void {
  addLogin(program);
  addActions(program.command("friends").description("see what friends are playing, or change who they are"), FRIENDS);
  const account = program.command("account").description("show or change the account that is signed in");
  addActions(account.addHelpText("after", `${PASSWORD_HELP} A new password follows it.`), ACCOUNT);
}

function addActions(command: Command, actions: Record<string, Action>): void {
  const names = Object.keys(actions);
  const usageOf = (name: string) => `${name} ${actions[name]!.takes ?? ""}`.trim();
  withLoginFlags(command)
    .addArgument(new Argument("[action]", "what to do").choices(names).default(names[0]))
    .argument(
      "[value]",
      `as in: ${names
        .filter((name) => actions[name]!.takes)
        .map(usageOf)
        .join(", ")}`,
    )
    .action(async (name: string, value: string | undefined, flags: LoginFlags) => {
      const { takes, run } = actions[name]!;
      if (!takes !== (value === undefined)) throw invalidOption(`Write lockstride ${command.name()} ${usageOf(name)}.`);
      await run(await keptAccount(flags), value ?? "", flags);
    });
}

async function listFriends(account: KeptAccount): Promise<void> {
  const friends = await account.friends();
  if (friends.length === 0) print("No friends or requests.");
  for (const friend of friends) print(lineOf(friend));
}

/** Other people's text is quoted, so that it cannot pass for the rest. */
function lineOf({ username, status, steam, playing, inPrivateMatch }: Friend): string {
  const standing = { friend: steam ? "friend on Steam" : "friend", incoming: "asks you", outgoing: "was asked" }[
    status
  ];
  const game =
    playing && `playing ${JSON.stringify(playing.title)} (${JSON.stringify(playing.game)})  ${playing.invite}`;
  return [
    JSON.stringify(username),
    standing,
    game,
    inPrivateMatch && "in a private match",
    playing?.hasPassword && "password",
  ]
    .filter(Boolean)
    .join("  ");
}

async function show(account: KeptAccount): Promise<void> {
  const [presence, tokens] = await Promise.all([account.presence(), account.tokens()]);
  const dayOf = (time: number) => new Date(time).toJSON()?.slice(0, 10);
  print(`${account.username} on ${account.coordinator}, presence ${presence ? "on" : "off"}`);
  for (const { id, createdAt, usedAt, current } of tokens) {
    print(`token ${id}  made ${dayOf(createdAt)}  used ${dayOf(usedAt)}${current ? "  (this one)" : ""}`);
  }
}

async function setPresence(account: KeptAccount, value: string): Promise<void> {
  if (value !== "on" && value !== "off") throw invalidOption("Write lockstride account presence on|off.");
  await account.setPresence(value === "on");
  print(`Presence is ${value}.`);
}

async function changePassword(account: KeptAccount): Promise<void> {
  const [password, newPassword] = await askPasswords({ label: "Password" }, { label: "New password", isNew: true });
  const code = await account.changePassword(password!, newPassword!);
  print("The password is changed, and every other token revoked.");
  printRecoveryCode(code);
}

async function replaceRecoveryCode(account: KeptAccount): Promise<void> {
  const [password] = await askPasswords({ label: "Password" });
  printRecoveryCode(await account.newRecoveryCode(password!));
}

async function deleteAccount(account: KeptAccount, username: string, { dataDir }: LoginFlags): Promise<void> {
  if (username !== account.username) {
    throw invalidOption(`Deleting cannot be undone. To go on, give the account's exact name, ${account.username}.`);
  }
  const [password] = await askPasswords({ label: "Password" });
  await account.delete(password);
  print(`Deleted ${username}.`);
  const inDataDir = new LoginFile(account.coordinator, dataDir);
  await ((await inDataDir.read()) ? inDataDir : new LoginFile(account.coordinator)).remove();
}
