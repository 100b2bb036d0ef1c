// A fleet's console: about the process, and the way into any one match's own.

import { cleanText } from "../base/text.ts";
import { parseInvite } from "../connect/invite-code.ts";
import { listing, refusal } from "../console/request.ts";
import { describe, suggest } from "../game/wording.ts";
import type { FleetMatch } from "./fleet-match.ts";
import { type FleetView, whyNotReady } from "./view.ts";

const SHORT_ID_LENGTH = 8;
const MIN_ID_LENGTH = 4;

interface Command {
  readonly usage?: string;
  readonly help: string;
  /** An action, which the log gets. A match logs its own. */
  readonly isLogged?: true;
  run(fleet: FleetView, words: string, source: string): string | Promise<string>;
}

const COMMANDS: Readonly<Record<string, Command>> = {
  help: {
    help: "Lists the commands",
    run: () =>
      Object.entries(COMMANDS)
        .map(([name, { usage, help }]) => `/${name}${usage ? ` ${usage}` : ""} - ${help}`)
        .join("\n"),
  },
  status: {
    help: "Tells how full and how busy the fleet is",
    run(fleet) {
      const { load, matches, results, settings } = fleet;
      const why = whyNotReady(fleet);
      return [
        `${settings.rules.name} ${settings.rules.version}: ${matches.size} of ${settings.maxMatches} matches, ${percent(load.utilisation)} busy.`,
        why ? `It takes no matches, since ${why}.` : "It takes matches.",
        `Results that wait to be delivered: ${results.pendingCount}.`,
      ].join("\n");
    },
  },
  matches: {
    usage: "[TEXT]",
    help: "Lists the matches, or those whose line has this text, such as a player's name",
    run: ({ matches }, words) =>
      listing(
        "Matches",
        [...matches.values()].map(lineOf).filter((line) => line.toLowerCase().includes(words.toLowerCase())),
      ),
  },
  match: {
    usage: "ID LINE",
    help: "Runs a line in one match's console, as in /match 3fa2 /players. ID is the start of its id, or its invite code",
    run(fleet, words, source) {
      const [, id = "", line = ""] = /^(\S*)\s*(.*)$/.exec(words)!;
      const found = matchOf(fleet, id);
      if (!line) return lineOf(found);
      if (!found.console || !found.match) throw refusal("That match is still being set up.");
      return found.console(line, source);
    },
  },
  end: {
    usage: "ID",
    help: 'Ends one match, whose result then says "stopped"',
    isLogged: true,
    run(fleet, words) {
      const found = matchOf(fleet, words);
      found.end("stopped", "An operator ended it.");
      return `Match ${found.id.slice(0, SHORT_ID_LENGTH)} is ended.`;
    },
  },
  say: {
    usage: "TEXT",
    help: "Says this in the chat of every match",
    isLogged: true,
    async run({ matches }, words, source) {
      if (!words || words.startsWith("/"))
        throw refusal("Give some text that does not begin with a slash. Usage: /say TEXT");
      const said = await Promise.allSettled(
        [...matches.values()].flatMap(({ console }) => console?.(words, source) ?? []),
      );
      const failure = said.find((outcome) => outcome.status === "rejected");
      const count = said.filter(({ status }) => status === "fulfilled").length;
      if (failure && count === 0) throw failure.reason;
      return `Said in ${count} matches.`;
    },
  },
  drain: {
    help: "Takes no new matches, and stops once the running ones have finished",
    isLogged: true,
    run(fleet, words) {
      if (words) throw refusal("/drain takes no words.");
      void fleet.drain();
      return `The fleet drains. ${fleet.matches.size} matches may go on for up to ${fleet.settings.drainSeconds} s.`;
    },
  },
  quit: {
    help: "Ends every match and stops",
    isLogged: true,
    run(fleet, words) {
      if (words) throw refusal("/quit takes no words, and stops the whole fleet. To end one match, use /end ID.");
      void fleet.drain(0);
      return "The fleet is stopping.";
    },
  },
};

/** A refusal rejects, as `not-allowed`. */
export async function runFleetLine(fleet: FleetView, input: string, source: string): Promise<string> {
  const line = cleanText(input).trim();
  const [, name, words = ""] = /^\/(\S*)\s*(.*)$/.exec(line) ?? [];
  if (name === undefined)
    throw refusal("A fleet's commands begin with a slash. /help lists them, and /say speaks to the players.");
  const command = Object.hasOwn(COMMANDS, name.toLowerCase()) ? COMMANDS[name.toLowerCase()] : undefined;
  if (!command) {
    const hint = suggest(
      `/${name}`,
      Object.keys(COMMANDS).map((it) => `/${it}`),
      "/help lists them. A match's own go behind /match ID.",
    );
    throw refusal(`Unknown command ${describe(`/${name}`)}. ${hint}`);
  }
  const reply = await command.run(fleet, words, source);
  if (command.isLogged) fleet.log.info(`[admin] ${source}: ${line}`, { event: "admin", by: source, line });
  return reply;
}

function matchOf({ matches }: FleetView, id: string): FleetMatch {
  const code = parseInvite(id)?.code;
  const isMeant = (match: FleetMatch): boolean =>
    match.invite === code || (id.length >= MIN_ID_LENGTH && match.id.startsWith(id.toLowerCase()));
  const found = [...matches.values()].filter(isMeant);
  if (found.length === 1) return found[0]!;
  const problem = found.length > 1 ? "Several matches fit" : "No match fits";
  throw refusal(`${problem} ${describe(id)}. Give at least ${MIN_ID_LENGTH} characters of an id from /matches.`);
}

function lineOf({ id, invite, match, meter, record }: FleetMatch): string {
  const players = match?.players.map(
    ({ name, computer, connected }) => `${name}${computer ? " (computer)" : connected ? "" : " (away)"}`,
  );
  const kind = record.seats ? `queue ${record.seats.queue}` : `key ${describe(record.key)}`;
  const state = match ? `${match.status} at tick ${match.tick}` : "being set up";
  return cleanText(
    `${id.slice(0, SHORT_ID_LENGTH)} ${invite} ${kind}, ${state}, ${percent(meter.load)} of a core: ${players?.join(", ") ?? ""}`,
  );
}

function percent(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}
