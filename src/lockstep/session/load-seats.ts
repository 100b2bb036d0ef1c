// How the master prepares a `load` command. Starting from the lobby and loading a save are the same thing: a game,
// and the present players placed in its seats.

import { nameKey } from "../../base/text.ts";
import { isAccountId } from "../../wire/account-ids.ts";
import type { SystemCommand } from "../../wire/commands.ts";
import type { Game } from "./engine.ts";
import { encodeLoad } from "./format.ts";
import { identityOf, noKey, Roster, type RosterView, type Seat } from "./roster.ts";
import type { SessionView } from "./session.ts";

/** The save as its lobby has it: a seat that was handed over there is its new player's. */
export function withLobbySeats<State>(save: Game<State>, lobby: RosterView): Game<State> {
  const roster = new Roster(save.roster.all, save.roster.nextSeat);
  for (const { seat, fingerprint, name, reserved, account } of lobby.all) {
    const saved = roster.at(seat);
    if (!saved || saved.computer || [saved.fingerprint, noKey(seat)].includes(fingerprint)) continue;
    roster.disown(fingerprint);
    const former = roster.ofAccount({ account, name });
    if (former) roster.put({ ...former, reserved: false, account: undefined });
    roster.put({ ...saved, fingerprint, reserved, account, ...(!roster.heldByName(name) && { name }) });
  }
  return { ...save, roster };
}

/** With `waits`, play does not begin without the players of the save. */
export function loadCommand(session: SessionView, game: Game, save?: number, waits = false): SystemCommand<"load"> {
  const present = session.roster;
  // Rights and sequence numbers belong to the running match, not to the file.
  const roster = new Roster(
    game.roster.all.map((seat) => ({
      ...seat,
      admin: false,
      verified: false,
      awaited: seat.held && !seat.computer,
      silent: seat.held && !seat.computer,
      incarnation: 0,
      lastSequence: 0,
    })),
    Math.max(game.roster.nextSeat, present.nextSeat),
  );
  const isNewGame = game.roster.nextSeat === 0;
  const entering: number[] = [];

  for (const player of present.all) {
    if (player.computer && !(isNewGame && player.held)) continue;
    const saved = savedSeatOf(player, roster, present);
    const { fingerprint, lasting, incarnation, lastSequence, admin, verified, awaited, silent } = player;
    const holder = { fingerprint, lasting, incarnation, lastSequence, admin };
    // An id is kept, where the other side has only the username of version 1.
    const account = isAccountId(player.account) ? player.account : (saved?.account ?? player.account);
    const owner = player.reserved && { name: player.name, reserved: true, account };
    if (saved && !player.held) {
      const own = saved.fingerprint === fingerprint && fingerprint !== noKey(saved.seat) && holder;
      roster.put({ ...saved, ...own, ...owner });
      continue;
    }
    const isForgettable = !player.held && !player.reserved;
    if (isForgettable && player.seat < game.roster.nextSeat) continue;
    if (player.held) roster.disown(fingerprint);
    if (saved?.held) {
      roster.put({ ...saved, ...holder, ...owner, verified, awaited, silent });
      continue;
    }
    const number = saved?.seat ?? (player.seat >= game.roster.nextSeat ? player.seat : roster.nextSeat);
    const seat = roster.put({
      ...player,
      ...holder,
      ...owner,
      ...(!player.held &&
        (roster.of(fingerprint) || fingerprint === noKey(player.seat)) && { fingerprint: noKey(number) }),
      seat: number,
      name: player.held && !player.reserved ? roster.freeName(player.name) : player.name,
      played: saved?.played ?? false,
    });
    if (seat.held) entering.push(seat.seat);
  }
  // Of two accounts that have had one name, the one who is here keeps it.
  const names = new Set<string>();
  for (const seat of roster.held.filter(({ reserved }) => reserved).sort((a, b) => +a.awaited - +b.awaited)) {
    if (names.has(nameKey(seat.name))) roster.put({ ...seat, name: roster.freeName(seat.name) });
    names.add(nameKey(seat.name));
  }
  // The save's guests have not met the accounts that came later, nor the present guests the save's accounts.
  for (const guest of roster.held.filter(({ name, reserved }) => !reserved && roster.passesForAccount(name))) {
    roster.put({ ...guest, name: roster.freeName(guest.name) });
  }
  const gathers = waits && roster.humans.some(({ awaited }) => awaited);
  return {
    kind: "load",
    save,
    world: encodeLoad({ ...game, roster, gathers, entering: entering.map((seat) => roster.at(seat)!) }, session.schema),
  };
}

/** An account's seat goes by the account, whichever keys it and the guests have used since. */
function savedSeatOf(player: Seat, saved: Roster, present: RosterView): Seat | undefined {
  const { fingerprint, held, name, reserved, account } = player;
  const accounts = saved.ofAccount(player);
  if (accounts) return accounts;
  if (reserved && fingerprint === noKey(player.seat)) return undefined;
  const seat = held ? saved.seatFor({ key: fingerprint, name, verified: reserved, account }) : saved.of(fingerprint);
  if (!seat?.reserved) return seat;
  // `seatFor` gives another account's seat only to the key and the name that it was saved with.
  return (reserved && !(held && identityOf(player).verified)) || present.ofAccount(seat) ? undefined : seat;
}
