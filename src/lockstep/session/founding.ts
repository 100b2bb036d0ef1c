// The session that a new match begins with, in its lobby.

import { nameKey } from "../../base/text.ts";
import { newSeat, type RosterView, type Seat } from "./roster.ts";
import { type Controls, type Schema, Session } from "./session.ts";

export interface Founder extends Pick<Seat, "fingerprint" | "incarnation" | "lasting" | "name" | "profile"> {
  readonly hasAccount: boolean;
}

/** `saved` are the seats of the game that is to be played, if it is a save. A dedicated server has no `founder`. */
export function foundSession(
  schema: Schema,
  controls: Partial<Controls>,
  founder: Founder | undefined,
  saved: RosterView | undefined,
): Session {
  const session = new Session(schema, controls);
  const { roster } = session;
  // The save's players get their old numbers already in the lobby, and nobody else does.
  for (const seat of saved?.all ?? []) {
    roster.put({ ...seat, held: false, admin: false, awaited: seat.held && !seat.computer });
  }
  if (!founder) return session;
  const { fingerprint, incarnation, lasting } = founder;
  const own = saved && savedSeatOf(founder, saved);
  const name = own?.reserved ? own.name : roster.freeName(founder.name);
  const seat = newSeat(own?.seat ?? roster.nextSeat, name, founder.profile);
  const past = own && { profile: own.profile, played: own.played, reserved: own.reserved, account: own.account };
  roster.put({ ...seat, ...past, fingerprint, incarnation, lasting, admin: true });
  return session;
}

/** The founder takes an account's seat by its name, before the coordinator can say whose account they have. */
export function isSeatedByName(founder: Founder, saved: RosterView): boolean {
  const own = savedSeatOf(founder, saved);
  return !!own?.reserved && own.fingerprint !== founder.fingerprint;
}

function savedSeatOf({ fingerprint, name, hasAccount }: Founder, saved: RosterView): Seat | undefined {
  // The account is checked when the match goes online, and hosting fails if it is not genuine.
  const accounts = hasAccount && saved.all.find((seat) => seat.reserved && nameKey(seat.name) === nameKey(name));
  // Nobody can come back for the only seat of a game that was played without a lasting identity.
  const [only, ...others] = saved.humans;
  const isOrphan = only && others.length === 0 && !only.lasting && !only.reserved;
  return saved.of(fingerprint) ?? (accounts || (isOrphan ? only : undefined));
}
