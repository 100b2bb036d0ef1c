import type { Charter } from "../../wire/messages.ts";
import type { Visitor } from "../house/lists.ts";
import { formsOf } from "../house/look-alikes.ts";
import type { Machine } from "../machine.ts";
import { type Seat, visitorOf } from "../world/roster.ts";
import { banned } from "./admission.ts";
import { settingsFor } from "./disclosure.ts";
import type { Master } from "./master.ts";
import type { Member } from "./member.ts";
import { guestName } from "./seating.ts";

/** A player or a spectator who is in the match, or on the way in. */
export interface Attendee extends Visitor {
  readonly seat: Seat | undefined;
  /** Absent for the master's own player, and for one whose seat is only held. */
  readonly member: Member | undefined;
}

/** Enforces the lists and the house rules on those who are in. Admission does so at the door. */
export class House {
  /** The host took an account's seat in a save by its name, before the coordinator could say whose account it has. */
  hostCameByName = false;
  private enforcedLoad: number | undefined;

  constructor(
    private readonly machine: Machine,
    private readonly master: Master,
  ) {}

  get attendees(): Attendee[] {
    const { members } = this.master;
    const seated = this.machine.world!.roster.humans.map((seat) => {
      const member = members.get(seat.fingerprint);
      return { ...member?.visitor, ...visitorOf(seat), seat, member };
    });
    return [...seated, ...this.unseated];
  }

  /** What a machine without a seat goes by when it speaks. */
  get ownName(): string {
    return this.machine.occupant.name || "server";
  }

  private get unseated(): (Attendee & { member: Member })[] {
    return [...this.master.members.values()]
      .filter(({ seat }) => !seat)
      .map((member) => ({ ...member.visitor, name: member.name, seat: undefined, member }));
  }

  /**
   * Gives a newcomer without a seat a name that is nobody else's, so that chat and the console cannot mistake them.
   * A guest keeps it until a seat or an account takes it.
   */
  settleNames(): void {
    const { machine, unseated } = this;
    const { roster } = machine.world!;
    const names = unseated.map(({ name }) => name);
    if (!machine.seat) names.push(this.ownName);
    const owners = [...roster.held, ...unseated.filter(({ verified }) => verified)];
    const owned = new Set(owners.flatMap(({ name }) => formsOf(name)));
    for (const { name, verified, member } of unseated) {
      const isOwned = formsOf(name).some((form) => owned.has(form)) || roster.passesForAccount(name);
      if (verified || (name && !isOwned)) continue;
      member.name = guestName(machine, member.visitor, names);
      names.push(member.name);
    }
  }

  amend(changes: Partial<Charter> = {}): void {
    const { machine, master } = this;
    machine.charter = { ...machine.charter!, ...changes };
    machine.endpoint.setBulkRate(machine.charter.uploadBytesPerSecond ?? Number.POSITIVE_INFINITY);
    for (const member of master.members.values()) {
      machine.send(member.link, { kind: "amendment", ...settingsFor(machine, member) });
    }
    machine.events.changed();
  }

  /** Removes whoever is banned. On a dedicated server, rights follow the admin list and nothing else. */
  enforceLists(): void {
    const { machine, master } = this;
    for (const attendee of this.attendees) {
      const { key, seat, member } = attendee;
      if (key === machine.fingerprint || key === machine.charter!.host) continue;
      const ban = machine.lists.banOf(attendee) ?? (member && machine.lists.banOf(member.visitor));
      const admin = machine.lists.isAdmin(attendee);
      if (ban) master.remove(key, "banned", false, banned(ban));
      else if (seat && seat.admin !== admin && (admin || machine.charter!.dedicated)) {
        master.order({ kind: "amend", seat: seat.seat, admin });
      }
    }
  }

  beforeTurn(): void {
    const { machine, master } = this;
    const { pausesWhenEmpty, pausesForJoins } = machine.charter!.house;
    const players =
      pausesWhenEmpty || pausesForJoins ? [...master.members.values()].filter((it) => !it.isSpectator) : [];
    const isIn = ({ stage }: Member) => stage === "active" || stage === "seating";
    const isEmpty = !machine.seat && !players.some((member) => member.hasArrived || isIn(member));
    const isJoining = players.some((member) => !member.hasArrived && !isIn(member));
    const idle = (pausesWhenEmpty && isEmpty) || (pausesForJoins && isJoining);
    if (idle !== machine.world!.controls.idle) master.order({ kind: "idle", idle });
  }

  review(now: number): void {
    const { machine, master } = this;
    // A save may bring back the seat of somebody who has been banned since.
    const { loadedTurn } = machine.world!;
    if (this.enforcedLoad !== undefined && this.enforcedLoad !== loadedTurn) this.enforceLists();
    this.enforcedLoad = loadedTurn;
    const { afkKickMs } = machine.charter!.house;
    const counts = afkKickMs > 0 && machine.world!.isStepping;
    for (const member of master.members.values()) {
      if (!counts || member.stage !== "active" || member.isSpectator) member.busyAt = now;
      else if (now - member.busyAt >= afkKickMs) {
        const reason = "You were kicked for doing nothing for too long. Join again when you are back.";
        master.remove(member.fingerprint, "kicked", false, { code: "kicked", reason, detail: { case: "idle" } });
      }
    }
  }
}
