import { existsSync } from "node:fs";
import type { RequestListener } from "node:http";
import { join, resolve, sep } from "node:path";
import { type Command, Option } from "commander";
import { invalidOption } from "../base/errors.ts";
import { type CoordinatorOptions, DEFAULT_COORDINATOR_PORT } from "../coordinator/options.ts";
import { embedCoordinator } from "../coordinator/start.ts";
import { requireWritable } from "../server/data-folder.ts";
import { addDataFlags, type DataFlags, dataFlagsOf, startIn } from "./data-dir.ts";
import { wholeNumber, withEnvironment } from "./flags.ts";
import { pageHandler } from "./page.ts";
import { addRelayingFlags } from "./relay.ts";
import { addServiceFlags, runService } from "./service.ts";

const NOTHING_KEPT =
  "ACCOUNTS ARE KEPT IN MEMORY ONLY, and are lost when this process stops. To keep them, leave out --ephemeral.";

type Flags = CoordinatorOptions & DataFlags & { page?: string };

export function addCoordinator(program: Command): void {
  const command = program
    .command("coordinator")
    .description("run invite codes, the list of games, accounts, STUN and a relay");
  addDataFlags(addServiceFlags(command, DEFAULT_COORDINATOR_PORT), "accounts, the secret and invite codes")
    .addOption(
      new Option("--login <mode>", "whether publishing a game and reading the list need an account")
        .choices(["required", "optional"])
        .default("required"),
    )
    .option(
      "--secret <text>",
      "what verified names rest on, the same throughout a cluster (default: the data folder's)",
    )
    .option("--redis <url>", "act as one with the other coordinators that use this Redis or Valkey")
    .option("--database <url>", "keep accounts in this PostgreSQL database, in place of SQLite")
    .option("--fleet-secret <text>", "take fleets that know it, and put the matches of queues and keys on them")
    .option("--page <folder>", "also serve a built game from this folder, which has an index.html")
    .option("--login-issuer <url>", "sign players in with the tokens of this OpenID Connect issuer")
    .option("--login-audience <id>", "what those tokens must be made out to: the game's client id")
    .option("--login-jwks <url>", "the issuer's public keys, where it has no discovery document")
    .option("--no-password-sign-up", "make no new accounts with a password")
    .option("--discord-client-id <id>", "a Discord application's id, which with its secret switches Discord on")
    .option("--discord-client-secret <text>", "that application's client secret")
    .option("--discord-bot-token <text>", "its bot's token, for Activities")
    .option("--discord-redirect-uri <url...>", 'the pages that offer "Sign in with Discord"')
    .option("--discord-url <url>", "a stand-in for Discord")
    .option("--steam-api-key <key>", "a publisher's Web API key, which switches signing in with Steam on")
    .option("--steam-app-id <number>", "the game's id on Steam, or several with commas, as for a demo", appIds)
    .option("--steam-url <url>", "a stand-in for Steam's Web API");
  addRelayingFlags(command);
  withEnvironment(command).action(({ page, ephemeral: _, ...flags }: Flags) => {
    const data = dataFlagsOf(command);
    const { port = DEFAULT_COORDINATOR_PORT, bind, login, redis, database, secret } = flags;
    // Such a member of a cluster has nothing to put into a folder.
    const ephemeral = data.ephemeral || Boolean(redis && database && secret);
    return runService(
      flags,
      (log) =>
        startIn({ ...data, ephemeral }, { name: "coordinator", port, traits: [bind] }, async (dataDir, claimed) => {
          const embedding = page === undefined ? {} : { fallback: pageIn(page, data.dataDir) };
          for (const { level, message } of claimed?.notices ?? []) log[level](message);
          if (dataDir) requireWritable(resolve(dataDir));
          return embedCoordinator({ ...flags, dataDir }, embedding);
        }),
      ({ port, url }, log) => {
        log.info(`listening on port ${port} (HTTP, WebSocket and UDP) as a coordinator`, { url, login });
        if (data.ephemeral && database === undefined) log.warn(NOTHING_KEPT);
      },
    );
  });
}

function appIds(text: string, earlier: number[] = []): number[] {
  return [...earlier, ...text.split(",").map((id) => wholeNumber(1, 0xffff_ffff)(id.trim()))];
}

function pageIn(folder: string, dataDir: string | undefined): RequestListener {
  if (!existsSync(join(folder, "index.html"))) {
    throw invalidOption(`There is no index.html in ${folder}. Give --page the built game's folder.`);
  }
  if (dataDir !== undefined && join(resolve(dataDir), sep).startsWith(join(resolve(folder), sep))) {
    throw invalidOption("Anyone can read what is under --page, so keep --data-dir out of it.");
  }
  return pageHandler(folder);
}
