import { type Command, Option } from "commander";
import { invalidOption } from "../base/errors.ts";
import { print } from "./output.ts";

interface Flags {
  dataDir?: string;
  database?: string;
}

export function addResetPassword(program: Command): void {
  const folder = new Option("--data-dir <folder>", "the coordinator's data folder, which holds accounts.sqlite");
  const url = new Option("--database <url>", "the coordinator's PostgreSQL database, if it has one");
  program
    .command("reset-password")
    .description("for the operator: void an account's password, sign it out, and print a recovery code for its owner")
    .argument("<username>", "the account's name")
    .addOption(folder.env("LOCKSTRIDE_DATA_DIR"))
    .addOption(url.env("LOCKSTRIDE_DATABASE"))
    .action(async (name: string, { dataDir, database }: Flags, command: Command) => {
      // A folder on the command line wins over a database in the environment.
      const isTyped = (flag: string): boolean => command.getOptionValueSource(flag) === "cli";
      const isInPostgres = database && (isTyped("database") || !isTyped("dataDir"));
      const place = isInPostgres ? { database } : dataDir && { dataDir };
      if (!place) throw invalidOption("Give the coordinator's --data-dir or --database.");
      const { resetAccount } = await import("../coordinator/accounts/operator-reset.ts");
      const { username, recoveryCode } = await resetAccount(place, name);
      print(`${username} is signed out everywhere, and the old password is void.`);
      print(`Give them this recovery code, with which they choose a new one: ${recoveryCode}`);
    });
}
