import type { LockstrideError } from "../../base/errors.ts";
import type { DesyncReport } from "../../files/report/read.ts";
import type { ChatLine, MatchNotice } from "../../match/match.ts";
import type { AnyMatch } from "../events.ts";

const MAX_LINES = 200;
const MAX_UNDONE = 10;

export interface Line extends ChatLine {
  /** As they were called then. */
  readonly addressees: readonly { readonly seat: number; readonly name: string | undefined }[] | undefined;
}

const histories = new WeakMap<AnyMatch, MatchHistory>();

/** What a match tells only once. It lasts as long as the match, since a framework may mount an element late, or anew. */
export class MatchHistory {
  readonly lines: (Line | MatchNotice)[] = [];
  /** Until the player dismisses it. */
  report: DesyncReport | undefined;
  /** The games that gave way to the others', until the player dismisses them. */
  readonly undone: { readonly tick: number; readonly save: Uint8Array }[] = [];
  closedBy: LockstrideError | undefined;
  /** Then a desync waits for the master, and is not repaired by itself. */
  hasHalted: boolean;
  /** Play has come to its end, whatever has become of the connection since. */
  hasEnded: boolean;
  hasOfferedInvitation = false;
  /** A queue has reserved its seats, so an invitation would let nobody in. */
  isReserved = false;

  /** The first call begins it. */
  static of(match: AnyMatch): MatchHistory {
    if (!histories.has(match)) histories.set(match, new MatchHistory(match));
    return histories.get(match)!;
  }

  private constructor(match: AnyMatch) {
    this.hasHalted = match.status === "out-of-sync";
    this.hasEnded = match.status === "ended";
    match.on("status", (status) => {
      if (status !== "closed" && status !== "reconnecting") this.hasEnded = status === "ended";
      this.hasHalted ||= status === "out-of-sync";
    });
    const add = (line: Line | MatchNotice) => this.lines.push(line) > MAX_LINES && this.lines.shift();
    match.on("chat", (line) => {
      const names = line.to && new Map(match.players.map(({ seat, name }) => [seat, name]));
      add({ ...line, addressees: line.to?.map((seat) => ({ seat, name: names?.get(seat) })) });
    });
    match.on("notice", add);
    match.on("desync", (report) => {
      this.report = report;
    });
    match.on("undone", (game) => {
      if (match.seat !== null && this.undone.push(game) > MAX_UNDONE) this.undone.shift();
    });
    match.on("closed", (_reason, error) => {
      this.closedBy = error;
    });
  }
}
