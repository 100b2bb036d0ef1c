// The console itself, which runs on the master wherever a line came from.

import { LockstrideError } from "../base/errors.ts";
import { cleanText } from "../base/text.ts";
import { suggest } from "../game/wording.ts";
import { MUTED } from "../lockstep/master/chat.ts";
import { MAX_CHAT_LENGTH } from "../wire/limits.ts";
import { CONFIG_COMMANDS } from "./config.ts";
import { gameCommandsOf } from "./game-commands.ts";
import { HAND_OVER_COMMANDS } from "./hand-over.ts";
import { MODERATION_COMMANDS } from "./moderation.ts";
import { PEOPLE_COMMANDS } from "./people.ts";
import { PLAY_COMMANDS } from "./play.ts";
import {
  type Access,
  type CommandContext,
  type CommandTable,
  type ConsoleCommand,
  type Request,
  refusal,
} from "./request.ts";
import { Words } from "./words.ts";

const MAX_LINE_LENGTH = 4096;
/** Left over when a shell or an encoding has put something before the slash, or the slash was forgotten. */
const SETS_PASSWORD = /config\W+set\W+(game.)?password/i;

type Named = ConsoleCommand & { readonly name: string };

function helpCommand(commands: () => Named[]): ConsoleCommand {
  return {
    usage: "[COMMAND]",
    help: "Lists the commands, or explains one",
    aliases: ["h", "?"],
    access: "anyone",
    run(request) {
      const name = request.words.next()?.replace(/^\//, "");
      return (name === undefined ? commands() : [commandNamed(commands(), name)])
        .map((command) => `${usageOf(command)} - ${command.help}${isOpen(request, command.access) ? "" : " (admin)"}`)
        .join("\n");
    },
  };
}

/** Resolves to the reply, or rejects with a `refusal` that holds it. `own` are this machine's further commands. */
export async function runLine(input: string, context: CommandContext, own: CommandTable): Promise<string> {
  const { member, peer } = context;
  const master = peer.master?.parts;
  if (!master || peer.closedBy) throw refusal("This machine does not lead the match any more.");
  if (input.length > MAX_LINE_LENGTH) throw refusal(`A line may have at most ${MAX_LINE_LENGTH} characters.`);
  const line = cleanText(input).trim();
  // A seat's rights are the sealed ones, and a spectator's come from the list.
  const seat = member ? (member.hasArrived ? member.seat : undefined) : master.timeline.ownSeat;
  const isAdmin = seat ? seat.admin : !member || master.settings.lists.isAdmin(member.identity);
  const [, name, rest = ""] = /^\/(\S*)\s*(.*)$/.exec(line) ?? [];
  const request: Request = { ...context, master, isAdmin, words: new Words(rest) };
  return name === undefined ? peer.call(() => say(request, line)) : runCommand(request, name, commandsOf(request, own));
}

function say({ master, member }: Request, text: string): string {
  if (text.length > MAX_CHAT_LENGTH) throw refusal(`A chat line may have at most ${MAX_CHAT_LENGTH} characters.`);
  if (SETS_PASSWORD.test(text)) {
    throw refusal("That line seems to hold a password, so it was not said in chat. A command begins with a slash.");
  }
  if (member && master.settings.lists.isMuted(member.identity)) throw refusal(MUTED);
  if (text) master.chat.say(member, text);
  return "";
}

async function runCommand(request: Request, name: string, commands: Named[]): Promise<string> {
  const { master, member, peer, source, words } = request;
  const by = member || master.timeline.ownSeat ? master.chat.nameOf(member) : source!;
  let command: Named | undefined;
  let logged: string | undefined;
  let outcome: "done" | "refused" = "done";
  let reply: string;
  try {
    command = commandNamed(commands, name);
    const access = command.showsWhenBare && words.unread === "" ? "anyone" : command.access;
    // What anyone may always do is no admin's action, and a whisper is nobody else's business.
    if (access !== "anyone") logged = `/${command.name} ${command.redact?.(request) ?? words.unread}`.trim();
    if (!isOpen(request, access) && !request.isAdmin) throw refusal(`Only an admin may use /${command.name}.`);
    const { run } = command;
    reply = await peer.call(() => run(request));
  } catch (error) {
    outcome = "refused";
    // A disk that fails is no fault of the library's, and no reason to close the match.
    if ("syscall" in Object(error)) {
      master.platform.warn(`/${name} failed, and the match goes on.`, error);
      reply = "The command failed. The host's log has the cause.";
    } else {
      const { code, message } = error instanceof LockstrideError ? error : peer.fail(error);
      reply = code === "invalid-command" && command ? `${message} Usage: ${usageOf(command)}` : message;
    }
  }
  const lines = reply.split("\n").map(cleanText);
  if (logged) master.events.audited({ kind: "command", by, line: logged, outcome, reply: lines[0]! });
  if (logged && !member && outcome === "done")
    master.commands.noteMastersOrder("console", { line: logged }, master.timeline.session.elapsedMs);
  if (outcome === "refused") throw refusal(lines.join("\n"));
  return lines.join("\n");
}

/** Whether the asker needs no admin's rights for it now. */
function isOpen({ master, member }: Request, access: Access): boolean {
  return (
    access === "anyone" || (access !== "admins" && !member?.isSpectator && !master.timeline.session.controls[access])
  );
}

/** A game's command yields to a built-in one of its name, so that an operator can count on those. */
function commandsOf(request: Request, own: CommandTable): Named[] {
  const help = helpCommand(() => commandsOf(request, own));
  const table = {
    help,
    ...PEOPLE_COMMANDS,
    ...MODERATION_COMMANDS,
    ...HAND_OVER_COMMANDS,
    ...CONFIG_COMMANDS,
    ...PLAY_COMMANDS,
    ...own,
  };
  const builtIn = Object.entries(table).map(([name, command]) => ({ ...command, name }));
  const games = gameCommandsOf(request.master.rules).map(([name, command]) => {
    return { ...command, name: Object.hasOwn(table, name) ? `game.${name}` : name };
  });
  return [...builtIn, ...games];
}

function commandNamed(commands: Named[], name: string): Named {
  const lower = name.toLowerCase();
  const command =
    commands.find((it) => it.name === name) ??
    commands.find((it) => it.name.toLowerCase() === lower || it.aliases?.includes(lower));
  if (command) return command;
  const names = commands.map((it) => `/${it.name}`);
  throw refusal(`Unknown command "/${name.slice(0, 40)}". ${suggest(`/${name}`, names, "/help lists them all.")}`);
}

function usageOf({ name, usage }: Named): string {
  return usage ? `/${name} ${usage}` : `/${name}`;
}
