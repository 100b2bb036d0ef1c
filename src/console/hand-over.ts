// Where identity cannot tell whose a seat is, an admin does.

import { guestName } from "../lockstep/master/guest-names.ts";
import type { Attendee } from "../lockstep/master/moderation.ts";
import { isAlike } from "../lockstep/session/look-alikes.ts";
import type { Seat } from "../lockstep/session/roster.ts";
import { readPresent } from "./naming.ts";
import { type CommandTable, listing, MAX_LISTED, order, type Request, refusal } from "./request.ts";
import { misuse } from "./words.ts";

/** So many fit into a reply, whatever their names. */
const MAX_AS_JSON = 100;

export const HAND_OVER_COMMANDS: CommandTable = {
  handover: {
    usage: "[--json | #SEAT NAME]",
    help: "Gives the seat of a player who is away to somebody who is here; alone, lists such seats",
    access: "admins",
    run(request) {
      const { master, words } = request;
      const isJson = words.take("--json");
      if (isJson) words.end();
      if (words.unread === "") {
        const vacant = master.timeline.session.roster.all.filter((seat) => !seat.computer && isVacant(request, seat));
        if (isJson) {
          const seats = vacant.slice(-MAX_AS_JSON).map(({ seat, name, held }) => ({ seat, name, held }));
          return JSON.stringify({ count: vacant.length, seats });
        }
        const lines = vacant.map(({ seat, name, held }) => `#${seat} ${name}${held ? "" : " (has left)"}`);
        return listing("Seats without their player", lines.slice(-MAX_LISTED));
      }
      const target = readSeat(request);
      const taker = readPresent(request);
      words.end();
      if (!isVacant(request, target)) throw refusal(`${target.name} is here, and keeps that seat.`);
      checkTaker(request, taker, target);
      const name = nameIn(request, target, taker);
      if (target.held) master.removals.replace(target.fingerprint);
      const command = { kind: "handOver", seat: target.seat, fingerprint: taker.key, name } as const;
      return order(request, command, `${taker.name} has taken the seat of ${target.name}.`);
    },
  },
};

function readSeat({ master, words }: Request): Seat {
  const [, number] = /^#?(\d{1,9})$/.exec(words.need("a seat")) ?? [];
  if (number === undefined) throw misuse("Give the seat by its number, as in #2. /handover alone lists them.");
  const seat = master.timeline.session.roster.at(Number(number));
  if (!seat || seat.computer) throw refusal(`No person has had seat ${number}. /handover alone lists the seats.`);
  return seat;
}

function isVacant({ master }: Request, seat: Seat): boolean {
  if (!seat.held) return true;
  const isAway = seat.awaited && !master.members.get(seat.fingerprint) && seat !== master.timeline.ownSeat;
  return isAway || master.holds.silenceOf(seat, master.clock.now()) !== undefined;
}

function checkTaker(request: Request, taker: Attendee, target: Seat): void {
  const { master } = request;
  const { name, key, seat, member } = taker;
  const isIn = key === master.self.fingerprint || (member?.stage === "active" && !(seat && isVacant(request, seat)));
  if (!isIn) throw refusal(`${name} is not connected yet. Try again in a moment.`);
  const accounts = !seat && master.timeline.session.roster.ofAccount(taker);
  if (accounts && accounts !== target) throw refusal(`The account of ${name} has a seat of its own.`);
  // Another order could have given either seat away by the time that this one runs.
  if (master.sequencer.changesSeats) throw refusal("The seats are changing. Try again in a moment.");
}

/** "Bo (2)" becomes "Bo" in Bo's seat. Anybody else keeps their name. */
function nameIn({ master }: Request, target: Seat, taker: Attendee): string {
  const wanted = (taker.member?.hello ?? master.self.options).name;
  if (taker.verified || !isAlike(wanted, target.name)) return taker.name;
  if (target.held) return target.name;
  const others = master.moderation.attendees.filter(({ key }) => key !== taker.key).map(({ name }) => name);
  return guestName(master, { ...taker, name: target.name }, others) === target.name ? target.name : taker.name;
}
