import { createInterface } from "node:readline";
import { type Command, Option } from "commander";
import { invalidOption } from "../base/errors.ts";
import { DEFAULT_RCON_PORT, LOOPBACK, splitAddress } from "../server/ports.ts";
import { RconClient } from "../server/rcon/client.ts";
import { scriptLines } from "../server/script.ts";
import { wholeNumber } from "./flags.ts";
import { print } from "./output.ts";
import { fromTerminal } from "./passwords.ts";

interface RconFlags {
  host?: string;
  port?: number | undefined;
  password?: string | undefined;
  rconPort?: number;
  rconPassword?: string;
  ip?: boolean;
}

/** As `bot` takes its target. Said as chat, it would reach the wrong server's players. */
const ADDRESS = /^(localhost|[\w.-]+\.[\w-]+|\[.+\]):\d+$/;
const HOST = /^(localhost|\d+(\.\d+){3}|\[.+\])$/;
const PORT = /^\d{1,5}$/;

const EXAMPLES = `
Examples:
  lockstride rcon /players
  lockstride rcon 10.0.0.2:27015 /kick "Bo Jr" spawn camping
  lockstride rcon < commands.txt`;

export function addRcon(program: Command): void {
  program
    .command("rcon")
    .description("run a console command on a dedicated server, or open a prompt")
    .argument("[line...]", "a command such as /help, or chat (default: a prompt, or the lines of standard input)")
    .option("--host <address>", `ADDRESS or ADDRESS:PORT (default: ${LOOPBACK})`)
    .option("--port <number>", `default: LOCKSTRIDE_RCON_PORT, else ${DEFAULT_RCON_PORT}`, wholeNumber(1, 65_535))
    .option("--password <text>", "default: LOCKSTRIDE_RCON_PASSWORD, else it is asked for")
    .addOption(new Option("--rcon-port <number>").argParser(wholeNumber(1, 65_535)).hideHelp())
    .addOption(new Option("--rcon-password <text>").hideHelp())
    .option("--ip", "goes with /ban, to ban the address too")
    .addHelpText("after", EXAMPLES)
    .action(async (words: string[], flags: RconFlags) => {
      flags.port ??= flags.rconPort;
      flags.password ??= flags.rconPassword;
      const address = flags.host ?? takeAddress(words, flags);
      const { bind: host = LOOPBACK, port = portFromEnvironment() } = splitAddress(address, flags.port);
      const password = flags.password || process.env.LOCKSTRIDE_RCON_PASSWORD || (await askPassword());
      const client = await RconClient.signIn(host, port, password);
      try {
        if (words.length === 0 && process.stdin.isTTY) await runPrompt(client);
        else if (await (words.length > 0 ? run(client, lineOf(words, flags)) : runScript(client))) process.exitCode = 1;
      } finally {
        client.close();
      }
    });
}

/** Takes HOST:PORT, HOST PORT, HOST or PORT off the front, so that the password does not go to the default server. */
function takeAddress(words: string[], { port }: RconFlags): string | undefined {
  if (ADDRESS.test(words[0] ?? "")) return words.shift();
  const isPortAt = (index: number) => port === undefined && PORT.test(words[index] ?? "");
  const isCommandOrEnd = (index: number) => words[index]?.startsWith("/") ?? true;
  const isDomain = /^[\w-]+(\.[\w-]+)+$/.test(words[0] ?? "") && (isPortAt(1) || words[1]?.startsWith("/"));
  const host = isDomain || HOST.test(words[0] ?? "") ? words.shift() : undefined;
  return isPortAt(0) && (host || isCommandOrEnd(1)) ? `${host ?? LOOPBACK}:${words.shift()}` : host;
}

/** Puts back the quotes that the shell took off words with spaces. */
function lineOf([first, ...rest]: readonly string[], { ip }: RconFlags): string {
  const isCommand = /^\/\S+$/.test(first!);
  const words = rest.map((word) => (isCommand && /^[^"]*\s[^"]*$/.test(word) ? `"${word}"` : word));
  return [first, ...(ip ? ["--ip"] : []), ...words].join(" ");
}

/** Prints the reply, and says whether the server refused the line. */
async function run(client: RconClient, line: string): Promise<boolean> {
  const { reply, hasFailed } = await client.run(line);
  if (reply) for (const row of reply.split("\n")) print(row);
  return hasFailed;
}

/** Says whether the server refused any line. */
async function runScript(client: RconClient): Promise<boolean> {
  let hasFailed = false;
  for await (const line of scriptLines()) if (await run(client, line)) hasFailed = true;
  return hasFailed;
}

async function runPrompt(client: RconClient): Promise<void> {
  const lines = createInterface({ input: process.stdin, output: process.stdout, prompt: "rcon> " });
  let isOpen = true;
  lines.on("close", () => (isOpen = false));
  lines.prompt();
  for await (const line of lines) {
    if (line.trim()) await run(client, line.trim());
    if (isOpen) lines.prompt();
  }
}

function portFromEnvironment(): number {
  const text = process.env.LOCKSTRIDE_RCON_PORT?.trim();
  if (!text) return DEFAULT_RCON_PORT;
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw invalidOption("LOCKSTRIDE_RCON_PORT must be a whole number from 1 to 65535.");
}

async function askPassword(): Promise<string> {
  const [password] = process.stdin.isTTY ? await fromTerminal([{ label: "RCON password" }]) : [];
  if (!password) throw invalidOption("RCON needs a password. Set LOCKSTRIDE_RCON_PASSWORD, or give --password.");
  return password;
}
