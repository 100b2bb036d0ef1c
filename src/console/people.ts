// The commands that anyone may use to see who is there, and to speak to one of them.

import { MUTED } from "../lockstep/master/chat.ts";
import type { Attendee } from "../lockstep/master/moderation.ts";
import { MAX_CHAT_LENGTH } from "../wire/limits.ts";
import { readPresent } from "./naming.ts";
import { type CommandTable, listing, type Request, refusal } from "./request.ts";
import { misuse } from "./words.ts";

export const PEOPLE_COMMANDS: CommandTable = {
  players: {
    usage: "[online|keys] [count]",
    help: "Lists the players and spectators; for an admin, keys adds identity keys and addresses",
    aliases: ["p"],
    access: "anyone",
    run(request) {
      const { master, words, isAdmin } = request;
      const mode = words.take("online", "o", "keys");
      const isCount = words.take("count", "c");
      words.end();
      if (mode === "keys" && !isAdmin) throw refusal("Only an admin may see keys and addresses.");
      const isOnlyOnline = mode === "online" || mode === "o";
      const people = master.moderation.attendees.filter((it) => !isOnlyOnline || isOnline(request, it));
      const computers = isOnlyOnline ? [] : master.timeline.session.roster.held.filter(({ computer }) => computer);
      // Factorio's tools read the online list, so it has nothing but the names.
      const lines = [
        ...people.map((it) => (isOnlyOnline ? `${it.name} (online)` : describePerson(request, it, mode === "keys"))),
        ...computers.map(({ name, seat }) => `${name} (computer) #${seat}`),
      ];
      const text = listing(isOnlyOnline ? "Online players" : "Players", lines);
      return isCount ? text.split("\n")[0]! : text;
    },
  },
  admins: {
    help: "Lists the admins",
    access: "anyone",
    run(request) {
      const { master, words } = request;
      words.end();
      const { lists } = master.settings;
      const here = master.moderation.attendees.filter((it) => it.seat?.admin ?? lists.isAdmin(it));
      const used = new Set(here.flatMap((it) => lists.grantsOf(it)));
      const away = lists.admins.entries.filter((grant) => !used.has(grant));
      return listing("Admins", [
        ...here.map((it) => (isOnline(request, it) ? `${it.name} (online)` : it.name)),
        ...away.map(({ name, key, account }) => `${name} (${key ? "by key" : account ? "by account" : "no account"})`),
      ]);
    },
  },
  whisper: {
    usage: "NAME TEXT",
    help: "Says something to one player",
    aliases: ["w"],
    access: "anyone",
    run(request) {
      const { master, member, words } = request;
      const listener = readPresent(request);
      const text = words.rest();
      if (text === "" || text.length > MAX_CHAT_LENGTH)
        throw misuse(`Give a text of 1 to ${MAX_CHAT_LENGTH} characters.`);
      if (member && master.settings.lists.isMuted(member.identity)) throw refusal(MUTED);
      if (!listener.seat) throw refusal(`${listener.name} holds no seat, and whispers go to seats.`);
      if (!isOnline(request, listener)) throw refusal(`${listener.name} is not connected, and would not hear it.`);
      master.chat.say(member, text, [listener.seat.seat]);
      return "";
    },
  },
};

function isOnline({ master }: Request, { seat }: Attendee): boolean {
  return !seat || master.holds.silenceOf(seat, master.clock.now()) === undefined;
}

function describePerson(request: Request, person: Attendee, withKeys: boolean): string {
  const { name, seat, member, verified, key, address } = person;
  const notes = [
    seat ? `#${seat.seat}` : member!.isSpectator ? "spectator" : "joining",
    seat?.admin && "admin",
    verified && "verified",
    request.master.settings.lists.isMuted(person) && "muted",
    member && `${Math.round(member.link.rttMs)} ms`,
    withKeys && `key ${key}`,
    withKeys && address,
  ];
  return `${name} (${isOnline(request, person) ? "online" : "away"}) ${notes.filter(Boolean).join(", ")}`;
}
