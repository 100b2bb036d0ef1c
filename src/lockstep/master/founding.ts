import { nameKey } from "../../base/text.ts";
import type { Charter } from "../../wire/messages.ts";
import type { Machine, Occupant } from "../machine.ts";
import { TurnLog } from "../turn-log.ts";
import { newSeat, type Seat } from "../world/roster.ts";
import type { SavedGame } from "../world/snapshot.ts";
import { leastLookAhead, MAX_TICK_RATE, SPEED_NAMES } from "../world/timing.ts";
import { type Controls, World } from "../world/world.ts";
import { Master } from "./master.ts";

/** Makes a machine the first master of a new match, in its lobby. `save` is the game that is to be played, if any. */
export function foundMatch(
  machine: Machine,
  charter: Charter,
  choices: Pick<Controls, "batched" | "adminsOnly" | "onlyAdminsPause" | "options">,
  save: SavedGame | undefined,
): Master {
  const period = charter.sendPeriod;
  const world = new World(machine.worldContext, {
    ...choices,
    phase: "lobby",
    paused: false,
    idle: false,
    halted: false,
    speed: SPEED_NAMES.indexOf("normal"),
    margin: 0,
    timing: { tickRate: MAX_TICK_RATE, period, lookAhead: leastLookAhead(period) },
  });
  // The save's players get their old numbers already in the lobby, and nobody else does.
  for (const seat of save?.roster.all ?? []) {
    world.roster.put({ ...seat, held: false, admin: false, awaited: seat.held && !seat.computer });
  }

  let cameByName = false;
  if (!charter.dedicated) {
    const { fingerprint, occupant } = machine;
    const { roster } = world;
    const saved = roster.of(fingerprint) ?? (save && hostsSeat(save, occupant));
    cameByName = !!saved?.reserved && saved.fingerprint !== fingerprint;
    const name = saved?.reserved ? saved.name : roster.freeName(occupant.name);
    const seat = newSeat(saved?.seat ?? roster.nextSeat, name, occupant.profile);
    const past = saved && { profile: saved.profile, played: saved.played, reserved: saved.reserved };
    if (saved?.account) seat.account = saved.account;
    roster.put({ ...seat, ...past, fingerprint, lasting: occupant.lasting, session: machine.session, admin: true });
  }
  machine.charter = charter;
  machine.runner.world = world;
  machine.runner.log = new TurnLog();
  const master = new Master(machine, 1);
  master.house.hostCameByName = cameByName;
  machine.assume(master);
  return master;
}

/** The seat of a host whose key has none in the save. */
function hostsSeat({ roster }: SavedGame, { name, hasAccount }: Occupant): Seat | undefined {
  // The account is checked when the match goes online, and hosting fails if it is not genuine.
  const accounts = hasAccount && roster.all.find((seat) => seat.reserved && nameKey(seat.name) === nameKey(name));
  // Nobody can come back for the only seat of a game that was played without a lasting identity.
  const [only, ...others] = roster.humans;
  return accounts || (only && others.length === 0 && !only.lasting && !only.reserved ? only : undefined);
}
