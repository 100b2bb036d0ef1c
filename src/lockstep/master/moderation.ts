import type { MatchConfig } from "../../wire/messages.ts";
import type { Identity } from "../session/identity.ts";
import { identityOf, type Seat } from "../session/roster.ts";
import type { Needs } from "../shared/context.ts";
import { send } from "../shared/send.ts";
import { settingsFor } from "./disclosure.ts";
import type { Member } from "./member.ts";
import type { Members } from "./members.ts";
import { banned } from "./rejections.ts";
import type { Removals } from "./removals.ts";
import type { Sequencer } from "./sequencer.ts";

/** A player or a spectator who is in the match, or on the way in. */
export interface Attendee extends Identity {
  readonly seat: Seat | undefined;
  /** Absent for the master's own player, and for one whose seat is only held. */
  readonly member: Member | undefined;
}

interface Deps extends Needs<"dialler" | "endpoint" | "events" | "self" | "settings" | "timeline"> {
  readonly members: Members;
  readonly removals: Removals;
  readonly sequencer: Readonly<Sequencer>;
}

/** Enforces the access lists and the house rules on those who are in. `Admission` does so for those who come. */
export class Moderation {
  private enforcedLoad: number | undefined;

  constructor(private readonly deps: Deps) {
    this.capUploads();
  }

  get attendees(): Attendee[] {
    const { members, timeline } = this.deps;
    const seated = timeline.session.roster.humans.map((seat) => {
      const member = members.get(seat.fingerprint);
      return { ...member?.identity, ...identityOf(seat), seat, member };
    });
    const unseated = members.all.filter(({ seat }) => !seat);
    return [
      ...seated,
      ...unseated.map((member) => ({ ...member.identity, name: member.name, seat: undefined, member })),
    ];
  }

  /** Changes the config, and gives the members that and the lists. */
  amend(changes: Partial<MatchConfig> = {}): void {
    const { events, members, settings } = this.deps;
    settings.amend(changes);
    this.capUploads();
    for (const member of members) send(member.link, { kind: "settings", ...settingsFor(this.deps, member) });
    events.changed();
  }

  /** Removes whoever is banned. On a dedicated server, rights follow the admin list and nothing else. */
  enforceLists(): void {
    const { removals, self, sequencer } = this.deps;
    const { config, lists } = this.deps.settings;
    for (const attendee of this.attendees) {
      const { key, seat, member } = attendee;
      if (key === self.fingerprint || key === config.host) continue;
      const ban = lists.banOf(attendee) ?? (member && lists.banOf(member.identity));
      const admin = lists.isAdmin(attendee);
      if (ban) removals.remove(key, "banned", false, banned(ban));
      else if (seat && seat.admin !== admin && (admin || config.dedicated)) {
        sequencer.order({ kind: "amend", seat: seat.seat, admin });
      }
    }
  }

  beforeTurn(): void {
    const { members, sequencer, settings, timeline } = this.deps;
    const { pausesWhenEmpty, pausesForJoins } = settings.config.house;
    const isIn = ({ hasArrived, stage }: Member): boolean => hasArrived || stage === "active" || stage === "seating";
    const isEmpty = pausesWhenEmpty && !timeline.ownSeat && !members.some((it) => !it.isSpectator && isIn(it));
    const idle = isEmpty || (pausesForJoins && members.some((it) => !it.isSpectator && !isIn(it)));
    if (idle !== timeline.session.controls.idle) sequencer.order({ kind: "idle", idle });
  }

  review(now: number): void {
    const { members, removals, settings, timeline } = this.deps;
    const { isStepping, loadedTurn } = timeline.session;
    // A save may bring back the seat of somebody who has been banned since.
    if (this.enforcedLoad !== undefined && this.enforcedLoad !== loadedTurn) this.enforceLists();
    this.enforcedLoad = loadedTurn;
    const { afkKickMs } = settings.config.house;
    for (const member of members) {
      if (afkKickMs === 0 || !isStepping || member.stage !== "active" || member.isSpectator) member.noteBusy(now);
      else if (now - member.busyAt >= afkKickMs) {
        const reason = "You were kicked for doing nothing for too long. Join again when you are back.";
        removals.remove(member.fingerprint, "kicked", false, { code: "kicked", reason, detail: { case: "idle" } });
      }
    }
  }

  private capUploads(): void {
    this.deps.endpoint.setBulkRate(this.deps.settings.config.uploadBytesPerSecond ?? Number.POSITIVE_INFINITY);
  }
}
